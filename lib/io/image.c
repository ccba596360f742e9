/* Loading and saving by a path's ending. */
#include "io/codec.h"
#include "io/draft.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <weft/device.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the codecs assume a little-endian machine");

typedef struct Codec {
    const char *ending;
    wf_image_format format;
    wf_buffer *(*read)(FILE *file);
    bool (*write)(FILE *file, const wf_buffer *image);
} Codec;

/* Pictures from the web often have the other format's ending. */
static wf_buffer *read_picture(FILE *file)
{
    enum { PNG_START = 0x89, JPEG_START = 0xFF };
    int first = getc(file);
    ungetc(first, file);
    if (first == PNG_START || first == JPEG_START)
        return first == PNG_START ? read_png(file) : read_jpeg(file);
    if (check_errno(!ferror(file)))
        wf_rt_set_error(WF_ERROR_FILE, first == EOF ? "the file is empty" : "it is neither PNG nor JPEG");
    return NULL;
}

static const Codec codecs[] = {
    {".png", WF_IMAGE_PNG, read_picture, write_png},
    {".jpg", WF_IMAGE_JPEG, read_picture, write_jpeg},
    {".jpeg", WF_IMAGE_JPEG, read_picture, write_jpeg},
    {".npy", WF_IMAGE_NPY, read_npy, write_npy},
};

static const Codec *find_codec(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < sizeof codecs / sizeof *codecs; i++)
        if (strcasecmp(ending, codecs[i].ending) == 0)
            return &codecs[i];
    return NULL;
}

wf_image_format wf_image_format_of(const char *path)
{
    const Codec *codec = find_codec(path);
    return codec ? codec->format : WF_IMAGE_UNKNOWN;
}

static const Codec *require_codec(const char *path)
{
    const Codec *codec = find_codec(path);
    if (!codec)
        wf_rt_set_error(WF_ERROR_FILE, "its name must end in .png, .jpg, .jpeg or .npy");
    return codec;
}

bool check_errno(bool succeeded)
{
    if (!succeeded)
        wf_rt_set_error(file_status(), "%s", strerror(errno));
    return succeeded;
}

/* The path is cut short enough to leave room for the cause. */
wf_status blame_file(const char *action, const char *path)
{
    return wf_rt_set_error(wf_last_status(), "cannot %s %.700s: %s", action, path, wf_last_error());
}

wf_status refuse_same_file(const char *path, const char *other)
{
    return wf_rt_set_error(WF_ERROR_ARGUMENT, "cannot write both %.400s and %.400s, which are one file", path, other);
}

wf_buffer *wf_image_load(const char *path)
{
    if (!path) {
        wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_image_load: the path is null");
        return NULL;
    }
    const Codec *codec = require_codec(path);
    FILE *file = codec ? fopen(path, "rbe") : NULL;
    wf_buffer *image = codec && check_errno(file != NULL) ? codec->read(file) : NULL;
    if (file)
        fclose(file);
    if (!image)
        blame_file("read", path);
    return image;
}

static bool write_draft(Draft *draft, const wf_buffer *image, const char *path)
{
    const Codec *codec = require_codec(path);
    return codec && wf_buffer_to_host(image) == WF_OK && check_errno(draft_open(draft, path)) &&
           codec->write(draft->file, image) && check_errno(draft_close(draft));
}

static wf_status write_and_publish(Draft *drafts, const wf_buffer *const *images, const char *const *paths, int count)
{
    for (int i = 0; i < count; i++) {
        if (!write_draft(&drafts[i], images[i], paths[i]))
            return blame_file("write", paths[i]);
        for (int j = 0; j < i; j++)
            if (drafts_collide(&drafts[j], &drafts[i]))
                return refuse_same_file(paths[j], paths[i]);
    }
    for (int i = 0; i < count; i++)
        if (!check_errno(draft_publish(&drafts[i])))
            return blame_file("write", paths[i]);
    return WF_OK;
}

wf_status wf_image_save_all(const wf_buffer *const *images, const char *const *paths, int count)
{
    for (int i = 0; i < count; i++)
        if (!images || !paths || !images[i] || !paths[i])
            return wf_rt_refuse_null("an image to save, or its path, is null");
    if (count <= 0)
        return count ? wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_image_save_all: the count is %d", count) : WF_OK;
    Draft *drafts = calloc((size_t)count, sizeof *drafts);
    if (!drafts)
        return wf_rt_set_error(WF_ERROR_MEMORY, "cannot write %s: out of memory", paths[0]);
    wf_status status = write_and_publish(drafts, images, paths, count);
    for (int i = 0; i < count; i++)
        draft_free(&drafts[i]);
    free(drafts);
    return status;
}

wf_status wf_image_save(const wf_buffer *image, const char *path)
{
    return wf_image_save_all(&image, &path, 1);
}

wf_status wf_file_save(const void *bytes, size_t size, const char *path)
{
    if (!path || (size && !bytes))
        return wf_rt_refuse_null("wf_file_save: the bytes or the path are null");
    Draft draft = {0};
    bool saved = check_errno(draft_open(&draft, path) && (!size || fwrite(bytes, size, 1, draft.file) == 1) &&
                             draft_close(&draft) && draft_publish(&draft));
    draft_free(&draft);
    return saved ? WF_OK : blame_file("write", path);
}
