#include "lang/notes.h"

#include "support/process.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

typedef struct Kept {
    uint64_t key; /* first, so that the tree compares notes and keys alike */
    int holds;    /* one for each of its line, the notes that it is an operand of, and lasting */
    struct Line *line;
    TAILQ_ENTRY(Kept) link;
    Note note;
    Value operands[]; /* and then the strings */
} Kept;

/* The oldest is first. */
typedef struct Line {
    TAILQ_HEAD(, Kept) notes;
    int count, most;
} Line;

/* All under process_lock. */
static void *tree;
static Line used = {TAILQ_HEAD_INITIALIZER(used.notes), .most = MOST_USED_NOTES};
static Line unused = {TAILQ_HEAD_INITIALIZER(unused.notes), .most = MOST_UNUSED_NOTES};
static int lasting;

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static Kept *with_key(uint64_t key)
{
    Kept **found = tfind(&key, &tree, compare);
    return found ? *found : NULL;
}

static Kept *kept_of(Value value)
{
    return value.kind_ == VALUE_DEFERRED ? with_key((uint64_t)value.as_.integer_) : NULL;
}

static uint64_t hash_string(uint64_t hash, const char *string)
{
    for (; string && *string; string++)
        hash = hash_mix(hash, (unsigned char)*string);
    return hash_mix(hash, 0);
}

static uint64_t hash_note(const Note *note)
{
    uint64_t hash = hash_string(hash_mix(1, (uintptr_t)note->builtin), note->site.file);
    hash = hash_mix(hash_mix(hash, (uint64_t)note->site.line), (uint64_t)note->site.column);
    for (const Value *operand = note->operands; operand < note->operands + note->count; operand++) {
        hash = hash_mix(hash_mix(hash, (uint64_t)operand->kind_), (uint64_t)operand->detail_);
        hash = operand->kind_ == VALUE_STRING ? hash_string(hash, operand->as_.pointer_)
                                              : hash_mix(hash_mix(hash, (uint64_t)operand->as_.integer_), 0);
    }
    return hash;
}

static bool same_string(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_note(const Note *a, const Note *b)
{
    bool same = a->builtin == b->builtin && a->count == b->count && a->site.line == b->site.line &&
                a->site.column == b->site.column && same_string(a->site.file, b->site.file);
    for (int i = 0; same && i < a->count; i++) {
        Value x = a->operands[i], y = b->operands[i];
        same =
            x.kind_ == y.kind_ && x.detail_ == y.detail_ &&
            (x.kind_ == VALUE_STRING ? same_string(x.as_.pointer_, y.as_.pointer_) : x.as_.integer_ == y.as_.integer_);
    }
    return same;
}

static size_t string_bytes(const char *string)
{
    return string ? strlen(string) + 1 : 0;
}

/* Of its operands and strings. */
static size_t note_bytes(const Note *note)
{
    size_t bytes = string_bytes(note->site.file);
    for (int i = 0; i < note->count; i++)
        bytes += sizeof(Value) + string_bytes(value_as(note->operands[i], VALUE_STRING));
    return bytes;
}

static const char *copy_string(char **end, const char *string)
{
    char *copy = *end;
    *end += string_bytes(string);
    return string ? memcpy(copy, string, string_bytes(string)) : NULL;
}

static Note copy_note(Value *room, Note note)
{
    char *end = (char *)(room + note.count);
    for (int i = 0; i < note.count; i++) {
        room[i] = note.operands[i];
        if (room[i].kind_ == VALUE_STRING)
            room[i].as_.pointer_ = copy_string(&end, room[i].as_.pointer_);
    }
    note.site.file = copy_string(&end, note.site.file);
    note.operands = room;
    return note;
}

static void release(Kept *kept)
{
    if (!kept || --kept->holds > 0)
        return;
    for (int i = 0; i < kept->note.count; i++)
        release(kept_of(kept->operands[i]));
    tdelete(kept, &tree, compare);
    free(kept);
}

static void leave_line(Kept *kept)
{
    Line *line = kept->line;
    TAILQ_REMOVE(&line->notes, kept, link);
    line->count--;
    kept->line = NULL;
    release(kept);
}

static void join_line(Kept *kept, Line *line)
{
    kept->holds++;
    if (kept->line)
        leave_line(kept);
    kept->line = line;
    TAILQ_INSERT_TAIL(&line->notes, kept, link);
    if (++line->count > line->most)
        leave_line(TAILQ_FIRST(&line->notes));
}

/* An operand that has been dropped is cleared of its key, so that nothing is released that was not held. */
static Kept *add(uint64_t key, Note note)
{
    Kept *kept = malloc(sizeof *kept + note_bytes(&note));
    if (!kept)
        return NULL;
    *kept = (Kept){.key = key, .holds = lasting < LASTING_NOTES};
    kept->note = copy_note(kept->operands, note);
    if (!tsearch(kept, &tree, compare)) {
        free(kept);
        return NULL;
    }
    lasting += kept->holds;
    for (Value *operand = kept->operands; operand < kept->operands + note.count; operand++) {
        Kept *inner = kept_of(*operand);
        if (inner) {
            inner->holds++;
            join_line(inner, &used);
        } else if (operand->kind_ == VALUE_DEFERRED) {
            operand->as_.integer_ = 0;
        }
    }
    return kept;
}

/* Keys are odd, so that none is 0. */
Value note_keep(Note note, int height)
{
    uint64_t key = hash_note(&note) | 1;
    process_lock();
    Kept *kept = NULL;
    while ((kept = with_key(key)) && !same_note(&kept->note, &note))
        key += 2;
    kept = kept ? kept : add(key, note);
    if (kept)
        join_line(kept, &unused);
    process_unlock();
    return kept ? (Value){NULL, VALUE_DEFERRED, height, {.integer_ = (int64_t)key}}
                : (Value){.detail_ = WF_ERROR_MEMORY};
}

/* The arena may fail, which it must not do under the lock. */
bool note_find(Arena *arena, Value deferred, Note *note)
{
    process_lock();
    const Kept *kept = kept_of(deferred);
    size_t bytes = kept ? note_bytes(&kept->note) : 0;
    process_unlock();
    Value *room = arena_alloc(arena, bytes, 1);
    process_lock();
    kept = kept_of(deferred);
    bool is_found = kept && note_bytes(&kept->note) == bytes;
    if (is_found)
        *note = copy_note(room, kept->note);
    process_unlock();
    return is_found;
}

void note_mark_used(Value deferred)
{
    process_lock();
    Kept *kept = kept_of(deferred);
    if (kept)
        join_line(kept, &used);
    process_unlock();
}
