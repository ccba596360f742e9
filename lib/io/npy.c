/* NumPy's .npy: a magic string, a version, the length of a header, the header as a Python dict, then the elements. */
#include "io/codec.h"
#include "runtime/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
#define BLANKS " \t\r\n"
#define REFUSE(...) (wf_rt_set_error(WF_ERROR_FILE, __VA_ARGS__), false)

enum { MAGIC_BYTES = sizeof MAGIC - 1, LONGEST_HEADER = 16384, DATA_ALIGNMENT = 64 };

static const char type_codes[][3] = {
    [WF_BOOL] = "b1", [WF_U8] = "u1",  [WF_U16] = "u2", [WF_U32] = "u4", [WF_U64] = "u8", [WF_I8] = "i1",
    [WF_I16] = "i2",  [WF_I32] = "i4", [WF_I64] = "i8", [WF_F16] = "f2", [WF_F32] = "f4", [WF_F64] = "f8",
};

typedef struct Header {
    wf_type type;
    int rank;
    int32_t axes[WF_MAX_RANK];
    bool is_big_endian, is_fortran_order;
} Header;

static bool read_exactly(FILE *file, void *bytes, size_t count)
{
    return fread(bytes, 1, count, file) == count ||
           REFUSE("%s", ferror(file) ? strerror(errno) : "the .npy file is truncated");
}

static bool read_header_text(FILE *file, char *text)
{
    uint8_t start[MAGIC_BYTES + 2], size[4] = {0};
    if (!read_exactly(file, start, sizeof start))
        return false;
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return REFUSE("it is not an .npy file");
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return REFUSE("it has the unknown .npy version %d", version);
    if (!read_exactly(file, size, version == 1 ? 2 : 4))
        return false;
    size_t length = size[0] | (size_t)size[1] << 8 | (size_t)size[2] << 16 | (size_t)size[3] << 24;
    if (length > LONGEST_HEADER)
        return REFUSE("its header of %zu bytes is past the limit of %d", length, LONGEST_HEADER);
    text[length] = '\0';
    return read_exactly(file, text, length);
}

/* The text after the key and its colon, or "". */
static const char *value_of(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\"" BLANKS);
    return *at == ':' ? at + 1 + strspn(at + 1, BLANKS) : "";
}

static bool parse_type(Header *header, const char *value)
{
    if (*value == '[')
        return REFUSE("it holds records, not numbers");
    if (*value != '\'' && *value != '"')
        return REFUSE("its header has no element type");
    const char *name = value + 1, *code = name + strspn(name, "<>|=");
    header->is_big_endian = *name == '>';
    for (header->type = WF_BOOL; header->type <= WF_F64; header->type++)
        if (strncmp(code, type_codes[header->type], 2) == 0 && code[2] == *value)
            return true;
    int length = (int)strspn(name, "<>|=0123456789abcfimuMOSUV");
    return REFUSE("its elements have NumPy's type '%.*s', which Weft lacks", length < 16 ? length : 16, name);
}

static bool parse_order(Header *header, const char *value)
{
    header->is_fortran_order = strncmp(value, "True", 4) == 0;
    return header->is_fortran_order || strncmp(value, "False", 5) == 0 || REFUSE("its header has no order");
}

static bool parse_shape(Header *header, const char *at)
{
    if (*at++ != '(')
        return REFUSE("its header has no shape");
    for (at += strspn(at, BLANKS); *at != ')'; at += strspn(at, "L," BLANKS)) {
        char *end;
        long long extent = strtoll(at, &end, 10);
        if (end == at || extent < 0)
            return REFUSE("the shape in its header is damaged");
        if (extent > INT32_MAX || header->rank == WF_MAX_RANK) {
            wf_rt_set_error(WF_ERROR_LIMIT, "its shape is past the limit of %d axes of %d", WF_MAX_RANK, INT32_MAX);
            return false;
        }
        header->axes[header->rank++] = (int32_t)extent;
        at = end;
    }
    return true;
}

/* Finds a short file before its header can ask for memory. */
static bool holds_all_elements(FILE *file, const Header *header)
{
    double needed = (double)wf_type_size(header->type);
    for (int axis = 0; axis < header->rank; axis++)
        needed *= header->axes[axis];
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode))
        return true;
    double present = (double)(facts.st_size - ftello(file));
    return present >= needed ||
           REFUSE("the .npy file is truncated: it has %.15g of the %.15g bytes of its elements", present, needed);
}

static bool read_header(FILE *file, Header *header)
{
    char text[LONGEST_HEADER + 1];
    return read_header_text(file, text) && parse_type(header, value_of(text, "descr")) &&
           parse_order(header, value_of(text, "fortran_order")) && parse_shape(header, value_of(text, "shape")) &&
           holds_all_elements(file, header);
}

static size_t dense_bytes(const wf_buffer *array)
{
    size_t bytes = wf_type_size(array->type);
    for (int d = 0; d < array->rank; d++)
        bytes *= (size_t)array->dim[d].extent;
    return bytes;
}

static void reverse_each(uint8_t *bytes, size_t count, size_t size)
{
    for (uint8_t *element = bytes; element < bytes + count; element += size) {
        for (uint8_t *low = element, *high = element + size - 1; low < high; low++, high--) {
            uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

static bool read_elements(FILE *file, const Header *header, wf_buffer *array)
{
    uint8_t *bytes = array->host;
    size_t count = dense_bytes(array);
    if (!read_exactly(file, bytes, count))
        return false;
    if (header->is_big_endian)
        reverse_each(bytes, count, wf_type_size(array->type));
    for (size_t i = 0; array->type == WF_BOOL && i < count; i++)
        bytes[i] = bytes[i] != 0;
    return true;
}

wf_buffer *read_npy(FILE *file)
{
    Header header = {0};
    if (!read_header(file, &header))
        return NULL;
    int reversed[WF_MAX_RANK] = {0};
    int32_t extents[WF_MAX_RANK] = {0};
    for (int d = 0; d < header.rank; d++) {
        reversed[d] = header.rank - 1 - d;
        extents[d] = header.axes[header.is_fortran_order ? d : reversed[d]];
    }
    wf_buffer *stored = wf_buffer_new_array(header.type, header.rank, extents);
    if (!stored || !read_elements(file, &header, stored)) {
        wf_buffer_free(stored);
        return NULL;
    }
    if (!header.is_fortran_order)
        return stored;
    wf_buffer view = wf_rt_permuted(stored, reversed);
    wf_buffer *array = dense_copy(&view);
    wf_buffer_free(stored);
    return array;
}

static bool write_dense(FILE *file, const wf_buffer *array)
{
    char text[WF_MAX_RANK * sizeof "2147483647, " + 2 * DATA_ALIGNMENT];
    int length = snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                          wf_type_size(array->type) == 1 ? '|' : '<', type_codes[array->type]);
    for (int d = array->rank - 1; d >= 0; d--)
        length += snprintf(text + length, sizeof text - (size_t)length, "%d, ", array->dim[d].extent);
    length += snprintf(text + length, sizeof text - (size_t)length, ")}");

    int before = MAGIC_BYTES + 4, padded = ((before + length) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - before;
    size_t bytes = dense_bytes(array);
    return (fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 255, padded >> 8, padded - 1, text) > 0 &&
            (bytes == 0 || fwrite(array->host, 1, bytes, file) == bytes)) ||
           REFUSE("%s", strerror(errno));
}

bool write_npy(FILE *file, const wf_buffer *image)
{
    if (wf_rt_buffer_is_dense(image))
        return write_dense(file, image);
    wf_buffer *copy = dense_copy(image);
    bool written = copy && write_dense(file, copy);
    wf_buffer_free(copy);
    return written;
}
