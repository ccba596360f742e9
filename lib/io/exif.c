/* The little that is read of Exif data. None of it is ever written, so a picture's place and camera stay private. */
#include "io/codec.h"

enum { TIFF_MAGIC = 42, ENTRY_BYTES = 12, VALUE_OFFSET = 8 };
enum { ORIENTATION_TAG = 0x112, X_RESOLUTION_TAG = 0x11A, Y_RESOLUTION_TAG = 0x11B, UNIT_TAG = 0x128 };
enum { NO_UNIT = 1, CENTIMETRES = 3 };

typedef struct Tiff {
    const uint8_t *data;
    size_t size;
} Tiff;

/* 0 past the end. */
static size_t tiff_number(Tiff tiff, size_t offset, size_t bytes)
{
    size_t number = 0;
    for (size_t i = 0; i < bytes && offset + bytes <= tiff.size; i++)
        number = number << 8 | tiff.data[offset + (tiff.data[0] == 'M' ? i : bytes - 1 - i)];
    return number;
}

/* Of a tag in the first directory; or 0. */
static size_t tag_value(Tiff tiff, size_t tag, size_t bytes)
{
    if (tiff_number(tiff, 2, 2) != TIFF_MAGIC)
        return 0;
    size_t directory = tiff_number(tiff, 4, 4), count = tiff_number(tiff, directory, 2);
    for (size_t entry = directory + 2; count > 0; count--, entry += ENTRY_BYTES)
        if (tiff_number(tiff, entry, 2) == tag)
            return tiff_number(tiff, entry + VALUE_OFFSET, bytes);
    return 0;
}

static double tag_fraction(Tiff tiff, size_t tag)
{
    size_t offset = tag_value(tiff, tag, 4), denominator = offset ? tiff_number(tiff, offset + 4, 4) : 0;
    return denominator ? (double)tiff_number(tiff, offset, 4) / (double)denominator : 0;
}

void read_exif(Stored *stored, const uint8_t *data, size_t size)
{
    Tiff tiff = {data, size};
    size_t orientation = tag_value(tiff, ORIENTATION_TAG, 2), unit = tag_value(tiff, UNIT_TAG, 2);
    stored->orientation = orientation <= 8 ? (int)orientation : 0;
    set_resolution(&stored->metadata, tag_fraction(tiff, X_RESOLUTION_TAG), tag_fraction(tiff, Y_RESOLUTION_TAG),
                   unit == NO_UNIT       ? 0
                   : unit == CENTIMETRES ? CENTIMETRES_PER_INCH
                                         : 1);
}
