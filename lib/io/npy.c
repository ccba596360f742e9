/* NumPy's .npy: a magic string, a version, the length of a header, the header as a Python dict, then the elements. */
#include "io/npy.h"

#include "io/codec.h"
#include "runtime/sized.h"
#include "runtime/types.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
#define BLANKS " \t\r\n"
#define REFUSE(...) (wf_rt_set_error(WF_ERROR_FILE, __VA_ARGS__), false)

enum { MAGIC_BYTES = sizeof MAGIC - 1, LONGEST_HEADER = 16384, DATA_ALIGNMENT = 64 };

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

static bool parse_type(NpyHeader *header, const char *value)
{
    if (*value == '[')
        return REFUSE("it holds records, not numbers");
    if (*value != '\'' && *value != '"')
        return REFUSE("its header has no element type");
    const char *name = value + 1, *code = name + strspn(name, "<>|=");
    header->is_big_endian = *name == '>';
    for (header->type = 1; is_public_type(header->type); header->type++)
        if (strncmp(code, type_info(header->type)->npy_code, 2) == 0 && code[2] == *value)
            return true;
    int length = (int)strspn(name, "<>|=0123456789abcfimuMOSUV");
    return REFUSE("its elements have NumPy's type '%.*s', which Weft lacks", length < 16 ? length : 16, name);
}

static bool parse_order(NpyHeader *header, const char *value)
{
    header->is_fortran_order = strncmp(value, "True", 4) == 0;
    return header->is_fortran_order || strncmp(value, "False", 5) == 0 || REFUSE("its header has no order");
}

static bool parse_shape(NpyHeader *header, const char *at)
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
        int32_t *extents = header->region.extent;
        memmove(extents + 1, extents, (size_t)header->rank++ * sizeof *extents);
        extents[0] = (int32_t)extent;
        at = end;
    }
    return true;
}

/* Finds a short file before its header can ask for memory. */
static bool holds_all_elements(FILE *file, const NpyHeader *header)
{
    double needed = (double)wf_type_size(header->type);
    for (int d = 0; d < header->rank; d++)
        needed *= header->region.extent[d];
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode))
        return true;
    double present = (double)(facts.st_size - ftello(file));
    return present >= needed ||
           REFUSE("the .npy file is truncated: it has %.15g of the %.15g bytes of its elements", present, needed);
}

static bool read_header(FILE *file, NpyHeader *header)
{
    char text[LONGEST_HEADER + 1];
    *header = (NpyHeader){0};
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

wf_region wf_rt_npy_as_stored(const NpyHeader *header, const wf_region *region)
{
    wf_region stored = *region;
    for (int i = 0; i < header->rank; i++) {
        int d = npy_dimension(header, header->is_fortran_order ? header->rank - 1 - i : i);
        stored.min[i] = region->min[d];
        stored.extent[i] = region->extent[d];
    }
    return stored;
}

/* It is in C order, or null. */
static wf_buffer *unpack(const NpyHeader *header, wf_buffer *array)
{
    if (array && header->is_packed)
        *array = wf_rt_permuted(array, (const int[]){1, 2, 0});
    return array;
}

wf_buffer *new_npy_buffer(const NpyHeader *header, const wf_region *region)
{
    wf_region stored = wf_rt_npy_as_stored(header, region);
    return unpack(header, wf_buffer_new_region(header->type, header->rank, &stored));
}

wf_buffer *wf_rt_npy_decode(const NpyHeader *header, wf_buffer *stored)
{
    uint8_t *bytes = stored->host;
    size_t count = dense_bytes(stored);
    if (header->is_big_endian)
        reverse_each(bytes, count, wf_type_size(stored->type));
    for (size_t i = 0; stored->type == WF_BOOL && i < count; i++)
        bytes[i] = bytes[i] != 0;
    if (!header->is_fortran_order)
        return unpack(header, stored);
    int reversed[WF_MAX_RANK] = {0};
    for (int d = 0; d < header->rank; d++)
        reversed[d] = header->rank - 1 - d;
    wf_buffer view = wf_rt_permuted(stored, reversed);
    wf_buffer *array = dense_copy(&view);
    wf_buffer_free(stored);
    return unpack(header, array);
}

wf_buffer *read_npy(FILE *file)
{
    NpyHeader header;
    if (!read_header(file, &header))
        return NULL;
    wf_region region = wf_rt_npy_as_stored(&header, &header.region);
    wf_buffer *stored = wf_buffer_new_region(header.type, header.rank, &region);
    if (stored && read_exactly(file, stored->host, dense_bytes(stored)))
        return wf_rt_npy_decode(&header, stored);
    wf_buffer_free(stored);
    return NULL;
}

bool require_npy(const char *path)
{
    return wf_image_format_of(path) == WF_IMAGE_NPY || REFUSE("its name must end in .npy");
}

FILE *open_npy(const char *path, NpyHeader *header)
{
    FILE *file = NULL;
    if (require_npy(path) && check_errno((file = fopen(path, "rbe")) != NULL) && read_header(file, header)) {
        header->data_offset = ftello(file);
        return file;
    }
    if (file)
        fclose(file);
    blame_file("read", path);
    return NULL;
}

wf_status wf_npy_describe_sized(const char *path, wf_npy_info *info, size_t size)
{
    if (!path || !info)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_npy_describe: the path or the info is null");
    NpyHeader header;
    FILE *file = open_npy(path, &header);
    if (!file)
        return wf_last_status();
    fclose(file);
    copy_sized(info, size, &(wf_npy_info){header.type, header.rank, header.region}, sizeof *info);
    return WF_OK;
}

bool write_npy_header(FILE *file, NpyHeader *header)
{
    char text[WF_MAX_RANK * sizeof "2147483647, " + 2 * DATA_ALIGNMENT];
    int length = snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                          wf_type_size(header->type) == 1 ? '|' : '<', type_info(header->type)->npy_code);
    for (int d = header->rank - 1; d >= 0; d--)
        length += snprintf(text + length, sizeof text - (size_t)length, "%d, ",
                           header->region.extent[npy_dimension(header, d)]);
    length += snprintf(text + length, sizeof text - (size_t)length, ")}");

    int before = MAGIC_BYTES + 4, padded = ((before + length) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - before;
    header->data_offset = before + padded;
    return check_errno(fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 255, padded >> 8, padded - 1, text) > 0);
}

static bool write_dense(FILE *file, const wf_buffer *array)
{
    NpyHeader header = {.type = array->type, .rank = array->rank};
    for (int d = 0; d < array->rank; d++)
        header.region.extent[d] = array->dim[d].extent;
    size_t bytes = dense_bytes(array);
    return write_npy_header(file, &header) && check_errno(bytes == 0 || fwrite(array->host, 1, bytes, file) == bytes);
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
