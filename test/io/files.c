#include "io/config.h"
#include "io/draft.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <ftw.h>
#include <math.h>
#include <png.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/weft.h>

/* It needs stdio.h first. */
#include <jpeglib.h>

#ifdef WEFT_HAS_LCMS
#include <lcms2.h>
#endif

static char folder[] = "/tmp/weft-files-XXXXXX";

static void enter_folder(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TestSuite(files, .init = enter_folder, .fini = remove_folder);

static int count_files(void)
{
    DIR *listing = opendir(".");
    int count = -2;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static size_t bytes_of(const wf_buffer *image)
{
    size_t bytes = wf_type_size(wf_buffer_type(image));
    for (int d = 0; d < wf_buffer_rank(image); d++)
        bytes *= (size_t)wf_buffer_extent(image, d);
    return bytes;
}

static wf_buffer *noise(wf_type type, int width, int height, int channels)
{
    wf_buffer *image = wf_buffer_new(type, width, height, channels);
    uint8_t *bytes = wf_buffer_data(image);
    unsigned seed = 7;
    for (size_t i = 0; i < bytes_of(image); i++)
        bytes[i] = (uint8_t)(rand_r(&seed) & (type == WF_BOOL ? 1 : 255));
    return image;
}

/* Frees the image. */
static void expect_round_trip(wf_buffer *image, const char *path)
{
    cr_assert_eq(wf_image_save(image, path), WF_OK, "%s", wf_last_error());
    wf_buffer *loaded = wf_image_load(path), *dense = wf_image_convert(image, wf_buffer_type(image));
    cr_assert_eq(wf_buffer_type(loaded), wf_buffer_type(image), "%s", wf_last_error());
    for (int d = 0; d < 3; d++)
        cr_assert_eq(wf_buffer_extent(loaded, d), wf_buffer_extent(image, d));
    cr_expect_arr_eq(wf_buffer_data(loaded), wf_buffer_data(dense), bytes_of(dense));
    wf_buffer_free(dense);
    wf_buffer_free(loaded);
    wf_buffer_free(image);
}

static void expect_error(bool failed, const char *words)
{
    cr_expect(failed && strstr(wf_last_error(), words), "wanted '%s' in '%s'", words, wf_last_error());
}

Test(files, png_keeps_every_sample)
{
    for (int channels = 1; channels <= 4; channels++) {
        expect_round_trip(noise(WF_U8, 13, 7, channels), "a picture.PNG");
        expect_round_trip(noise(WF_U16, 1, 9, channels), "a picture.PNG");
    }
}

Test(files, npy_keeps_every_type)
{
    for (wf_type type = WF_BOOL; type <= WF_F64; type++)
        expect_round_trip(noise(type, 5, 3, 7), "array.npy");
    expect_round_trip(noise(WF_F32, 5, 0, 7), "empty.npy");
}

Test(files, views_are_saved_as_they_look)
{
    wf_buffer *whole = noise(WF_U16, 20, 10, 3), *part = wf_buffer_crop(whole, 0, 3, 8);
    expect_round_trip(wf_buffer_transpose(part, 0, 1), "turned.png");
    expect_round_trip(part, "part.npy");
    wf_buffer_free(whole);
}

Test(files, jpeg_stays_close)
{
    for (int channels = 1; channels <= 3; channels += 2) {
        wf_buffer *image = wf_buffer_new(WF_F32, 16, 16, channels);
        float *levels = wf_buffer_data(image);
        for (int i = 0; i < 256 * channels; i++)
            levels[i] = (float)(i % 16 * 4 + (i >> 4) * 3) / 255;
        cr_assert_eq(wf_image_save(image, "ramp.JPeG"), WF_OK);
        wf_buffer *loaded = wf_image_load("ramp.JPeG");
        cr_assert_eq(bytes_of(loaded), 256 * (size_t)channels);
        for (int i = 0; i < 256 * channels; i++)
            cr_assert_float_eq(((uint8_t *)wf_buffer_data(loaded))[i], levels[i] * 255, 3);
        wf_buffer_free(loaded);
        wf_buffer_free(image);
    }
}

/* A progressive grey picture of 3 x 2 flat blocks, whose levels are 40 times their numbers in reading order. */
static void write_turned_jpeg(const char *path, uint8_t orientation, bool is_big_endian)
{
    const uint8_t exif[2][28] = {
        {'E', 'x', 'i', 'f', 0, 0, 'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, orientation},
        {'E', 'x', 'i', 'f', 0, 0, 'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation}};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    FILE *file = fopen(path, "wb");
    jpeg_create_compress(&codec);
    jpeg_stdio_dest(&codec, file);
    codec.image_width = 24;
    codec.image_height = 16;
    codec.input_components = 1;
    codec.in_color_space = JCS_GRAYSCALE;
    jpeg_set_defaults(&codec);
    jpeg_simple_progression(&codec);
    codec.density_unit = 1;
    codec.X_density = 30;
    codec.Y_density = 20;
    jpeg_start_compress(&codec, TRUE);
    jpeg_write_marker(&codec, JPEG_APP0 + 1, exif[is_big_endian], sizeof *exif);
    for (int y = 0; y < 16; y++) {
        uint8_t row[24];
        for (int x = 0; x < 24; x++)
            row[x] = (uint8_t)(40 * (1 + x / 8 + y / 8 * 3));
        jpeg_write_scanlines(&codec, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    fclose(file);
}

Test(files, exif_turns_a_progressive_jpeg_upright)
{
    const char *upright[] = {"123456", "123456", "321654", "654321", "456123",
                             "142536", "415263", "635241", "362514", "123456"};
    for (uint8_t orientation = 0; orientation <= 9; orientation++) {
        write_turned_jpeg("turned.jpg", orientation, orientation % 2);
        wf_buffer *image = wf_image_load("turned.jpg");
        int across = orientation >= 5 && orientation <= 8 ? 2 : 3;
        cr_assert_eq(wf_buffer_extent(image, 0), 8 * across);
        cr_expect_eq(wf_image_get_metadata(image).x_resolution, 10 * across);
        for (int block = 0; block < 6; block++) {
            uint8_t *level = wf_buffer_element(image, (int32_t[]){block % across * 8, block / across * 8, 0});
            cr_expect_eq(*level, 40 * (upright[orientation][block] - '0'), "orientation %d", orientation);
        }
        wf_buffer_free(image);
    }
}

Test(files, a_palette_with_transparency_becomes_rgba)
{
    uint8_t palette[] = {10, 20, 30, 255, 40, 50, 60, 128}, indices[] = {1, 0};
    png_image png = {.version = PNG_IMAGE_VERSION, .width = 2, .height = 1, .colormap_entries = 2};
    png.format = PNG_FORMAT_RGBA_COLORMAP;
    cr_assert(png_image_write_to_file(&png, "palette.png", 0, indices, 0, palette));
    wf_buffer *image = wf_image_load("palette.png");
    cr_assert_eq(bytes_of(image), 8);
    cr_expect_arr_eq(wf_buffer_data(image), ((uint8_t[]){40, 10, 50, 20, 60, 30, 128, 255}), 8);
    wf_buffer_free(image);
}

/* Nothing but a header, and an empty table of tags. The rest is noise, so that libpng takes it for no stub. */
static const uint8_t *profile_for(const char *space)
{
    static uint8_t profile[512] = {
        0, 0, 2, 0, [8] = 2, [12] = 'm', 'n', 't', 'r', [20] = 'X', 'Y', 'Z', ' ', [36] = 'a', 'c', 's', 'p'};
    unsigned seed = 1;
    for (size_t i = 132; i < sizeof profile; i++)
        profile[i] = (uint8_t)rand_r(&seed);
    memcpy(profile + 16, space, 4);
    return profile;
}

/* Frees the image. */
static wf_buffer *through(wf_buffer *image, const char *path)
{
    cr_assert_eq(wf_image_save(image, path), WF_OK, "%s", wf_last_error());
    wf_buffer_free(image);
    return wf_image_load(path);
}

static wf_buffer *described(int channels, wf_image_metadata metadata)
{
    wf_buffer *image = noise(WF_U8, 8, 6, channels);
    cr_assert_eq(wf_image_set_metadata(image, &metadata), WF_OK, "%s", wf_last_error());
    return image;
}

static wf_buffer *photograph(int channels)
{
    wf_image_metadata metadata = {profile_for(channels > 2 ? "RGB " : "GRAY"), 512, .x_resolution = 300, 150};
    return through(described(channels, metadata), "photo.png");
}

static void expect_metadata(const wf_buffer *image, size_t profile_size, double x_resolution, double y_resolution)
{
    wf_image_metadata metadata = wf_image_get_metadata(image);
    cr_assert_eq(metadata.icc_profile_size, profile_size);
    if (profile_size)
        cr_expect_arr_eq(metadata.icc_profile, profile_for(wf_buffer_extent(image, 2) > 2 ? "RGB " : "GRAY"), 512);
    cr_expect_float_eq(metadata.x_resolution, x_resolution, 0.02);
    cr_expect_float_eq(metadata.y_resolution, y_resolution, 0.02);
}

Test(files, a_profile_and_a_resolution_pass_through_both_formats)
{
    for (int channels = 1; channels <= 3; channels += 2) {
        wf_buffer *image = through(through(photograph(channels), "a.jpg"), "b.png");
        expect_metadata(image, 512, 300, 150);
        wf_buffer *turned = through(wf_buffer_transpose(image, 0, 1), "turned.jpg");
        expect_metadata(turned, 512, 150, 300);
        wf_buffer_free(turned);
        wf_buffer_free(image);
    }
    wf_buffer *wide = described(1, (wf_image_metadata){.x_resolution = 2, 3, .is_aspect_ratio = true});
    wide = through(through(wide, "a.jpg"), "b.png");
    expect_metadata(wide, 0, 2, 3);
    cr_expect(wf_image_get_metadata(wide).is_aspect_ratio);
    wf_buffer_free(wide);
}

Test(files, gamma_and_chromaticities_become_a_profile_in_jpeg)
{
    wf_image_metadata given = {.gamma = 0.55556, {{0.3127, 0.329}, {0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}}};
    wf_buffer *image = through(described(3, given), "a.png");
    wf_image_metadata kept = wf_image_get_metadata(image);
    cr_expect_float_eq(kept.gamma, given.gamma, 1e-6);
    cr_expect_float_eq(kept.chromaticities.green[1], 0.69, 1e-6);
#ifdef WEFT_HAS_LCMS
    image = through(image, "a.jpg");
    kept = wf_image_get_metadata(image);
    cmsHPROFILE profile = cmsOpenProfileFromMem(kept.icc_profile, (cmsUInt32Number)kept.icc_profile_size);
    cr_expect_float_eq(cmsEstimateGamma(cmsReadTag(profile, cmsSigRedTRCTag), 0.01), 1.8, 0.01);
    cr_expect_float_eq(((cmsCIEXYZ *)cmsReadTag(profile, cmsSigRedColorantTag))->X, 0.515, 0.001);
    cmsCloseProfile(profile);
#else
    expect_error(wf_image_save(image, "a.jpg"), "Little CMS");
#endif
    wf_buffer_free(image);
    image = through(described(3, (wf_image_metadata){.is_srgb = true, .rendering_intent = 2}), "a.png");
    cr_expect(wf_image_get_metadata(image).is_srgb && wf_image_get_metadata(image).rendering_intent == 2);
    wf_buffer_free(image);
}

Test(files, results_take_after_the_picture_that_they_come_from)
{
    wf_context *wf = wf_context_new();
    wf_parse(
        wf,
        "input mask(x, y, c): u8; input src(x, y, c): u8; f(x, y, c) = min(src(x, y, c), mask(x, y, 0)); output f;");
    wf_pipeline *darken = wf_compile_array(wf, "interp", NULL, 0);
    wf_buffer *photo = photograph(3), *mask = through(noise(WF_U8, 8, 6, 1), "mask.png");
    wf_buffer *plain = through(noise(WF_U8, 8, 6, 3), "plain.png"), *logo = through(noise(WF_U8, 2, 2, 3), "logo.png");
    wf_buffer *colour = wf_buffer_new(WF_U8, 8, 6, 3), *grey = wf_buffer_new(WF_U8, 8, 6, 1);
    wf_buffer *band = wf_buffer_crop(colour, 1, 0, 2), *corner = wf_buffer_crop(band, 0, 0, 2);

    cr_assert(!wf_run(darken, mask, photo, colour) && !wf_run(darken, photo, photo, grey));
    expect_metadata(colour, 512, 300, 150);
    expect_metadata(grey, 0, 300, 150);
    cr_assert(!wf_buffer_copy(corner, logo));
    expect_metadata(colour, 512, 300, 150);
    cr_assert(!wf_run(darken, mask, plain, band));
    expect_metadata(colour, 0, 0, 0);
    cr_assert(!wf_image_set_metadata(colour, NULL) && !wf_run(darken, mask, photo, colour));
    expect_metadata(colour, 0, 0, 0);

    wf_buffer *like = wf_buffer_new_like(photo), *levels = wf_image_convert(like, WF_F32);
    expect_metadata(levels, 512, 300, 150);
    wf_buffer *all[] = {photo, mask, plain, logo, colour, grey, band, corner, like, levels};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        wf_buffer_free(all[i]);
    wf_pipeline_free(darken);
    wf_context_free(wf);
}

Test(files, senseless_metadata_is_refused)
{
    wf_buffer *grey = noise(WF_U8, 2, 2, 1);
    expect_error(wf_image_set_metadata(grey, &(wf_image_metadata){profile_for("RGB "), .icc_profile_size = 512}),
                 "a grey one");
    expect_error(wf_image_set_metadata(grey, &(wf_image_metadata){profile_for("GRAY"), .icc_profile_size = 200}),
                 "damaged");
    expect_error(wf_image_set_metadata(grey, &(wf_image_metadata){.gamma = NAN}), "gamma");
    expect_error(wf_image_set_metadata(grey, &(wf_image_metadata){.x_resolution = 72}), "both");
    wf_buffer_free(grey);
}

static const char *const paths[] = {"file.png", "file.jpg", "file.npy"};

Test(files, every_truncation_is_an_error)
{
    wf_buffer *image = noise(WF_U8, 9, 9, 3);
    for (int i = 0; i < 3; i++) {
        struct stat facts;
        cr_assert(wf_image_save(image, paths[i]) == WF_OK && stat(paths[i], &facts) == 0);
        for (off_t size = facts.st_size - 1; size > 0; size--)
            expect_error(truncate(paths[i], size) == 0 && !wf_image_load(paths[i]), "truncated");
    }
    wf_buffer_free(image);
}

Test(files, a_damaged_byte_gives_an_image_or_an_error)
{
    wf_buffer *image = noise(WF_U8, 5, 4, 3);
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(wf_image_save(image, paths[i]), WF_OK);
        FILE *file = fopen(paths[i], "r+b");
        uint8_t bytes[2048];
        for (size_t at = fread(bytes, 1, sizeof bytes, file); at-- > 0;) {
            cr_assert_eq(pwrite(fileno(file), &(uint8_t){bytes[at] ^ 0x0b}, 1, (off_t)at), 1);
            wf_buffer *loaded = wf_image_load(paths[i]);
            cr_expect(loaded || strstr(wf_last_error(), paths[i]));
            wf_buffer_free(loaded);
            cr_assert_eq(pwrite(fileno(file), bytes + at, 1, (off_t)at), 1);
        }
        fclose(file);
    }
    wf_buffer_free(image);
}

static wf_buffer *load_header(const char *header)
{
    FILE *file = fopen("header.npy", "wb");
    fprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    fclose(file);
    return wf_image_load("header.npy");
}

Test(files, unreadable_files_name_the_cause)
{
    expect_error(!wf_image_load("absent.png"), "absent.png: No such file");
    expect_error(!wf_image_load("picture.gif"), "must end in");
    expect_error(mkdir("folder.npy", 0700) == 0 && !wf_image_load("folder.npy"), "directory");
    expect_error(!load_header("{'descr': '<c8', 'fortran_order': False, 'shape': ()}"), "'<c8'");
    expect_error(!load_header("{'descr': '<f16', 'fortran_order': False, 'shape': ()}"), "'<f16'");
    expect_error(!load_header("{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': ()}"), "records");
    expect_error(!load_header("{'descr': '|u1', 'fortran_order': False, 'shape': (4000000000,)}"), "limit");
    expect_error(!load_header("{'descr': '|u1', 'fortran_order': False, 'shape': (999999, 999999)}"), "truncated");
    expect_error(!load_header("{'descr': '|u1', 'fortran_order': False, 'shape': (3"), "damaged");
    expect_error(rename("header.npy", "other.png") == 0 && !wf_image_load("other.png"), "neither PNG nor JPEG");
    expect_error(rename("other.png", "other.jpg") == 0 && !wf_image_load("other.jpg"), "neither PNG nor JPEG");
}

Test(files, a_vast_picture_is_refused_from_its_header)
{
    FILE *file = fopen("vast.png", "wb");
    png_structp codec = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(codec);
    png_init_io(codec, file);
    png_set_IHDR(codec, info, 50000, 50000, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
    png_write_info(codec, info);
    png_write_chunk(codec, (png_const_bytep) "IDAT", NULL, 0);
    png_destroy_write_struct(&codec, &info);
    fclose(file);
    expect_error(!wf_image_load("vast.png") && wf_last_status() == WF_ERROR_LIMIT, "50000 x 50000");
}

Test(files, a_refused_save_writes_nothing)
{
    wf_buffer *rgba = noise(WF_U8, 4, 4, 4), *deep = noise(WF_U8, 4, 4, 5), *line = wf_buffer_new(WF_U8, 4);
    expect_error(wf_image_save(rgba, "alpha.jpg"), "1 or 3 channels");
    expect_error(wf_image_save(deep, "deep.png"), "not 5");
    expect_error(wf_image_save(line, "line.png"), "2 or 3 dimensions");
    expect_error(wf_image_save_all((const wf_buffer *[]){rgba, rgba}, (const char *[]){"a.png", "absent/b.png"}, 2),
                 "absent/b.png");
    cr_expect_eq(count_files(), 0);
    wf_buffer_free(rgba);
    wf_buffer_free(deep);
    wf_buffer_free(line);
}

Test(files, a_failed_write_keeps_the_old_file)
{
    wf_buffer *small = noise(WF_U8, 2, 2, 3), *large = noise(WF_U8, 200, 200, 3);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(wf_image_save(small, paths[i]), WF_OK);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, limit.rlim_max});
        wf_status status = wf_image_save(large, paths[i]);
        setrlimit(RLIMIT_FSIZE, &limit);
        expect_error(status == WF_ERROR_FILE, "too large");
        wf_buffer *old = wf_image_load(paths[i]);
        cr_expect_eq(wf_buffer_extent(old, 0), 2);
        wf_buffer_free(old);
    }
    cr_expect_eq(count_files(), 3);
    wf_buffer_free(small);
    wf_buffer_free(large);
}

Test(files, saving_keeps_links_and_permissions)
{
    struct stat facts;
    expect_round_trip(noise(WF_U8, 2, 2, 1), "real.png");
    cr_assert(chmod("real.png", 0600) == 0 && symlink("real.png", "link.png") == 0);
    expect_round_trip(noise(WF_U8, 3, 3, 1), "link.png");
    cr_expect(lstat("link.png", &facts) == 0 && S_ISLNK(facts.st_mode));
    cr_expect(stat("real.png", &facts) == 0 && (facts.st_mode & 0777) == 0600);
}

Test(files, saving_keeps_the_owner_and_follows_a_link_to_nothing)
{
    struct stat before, after;
    cr_assert(mkdir("far", 0700) == 0 && symlink("real.npy", "far/link") == 0 && symlink("far/link", "link.npy") == 0);
    expect_round_trip(noise(WF_U8, 2, 2, 1), "link.npy");
    cr_assert(geteuid() != 0 || chown("far/real.npy", 12, 34) == 0);
    cr_assert_eq(stat("far/real.npy", &before), 0);
    cr_assert_eq(wf_file_save("text", 4, "link.npy"), WF_OK);
    cr_assert_eq(stat("far/real.npy", &after), 0);
    cr_expect(after.st_size == 4 && after.st_uid == before.st_uid && after.st_gid == before.st_gid);
    cr_assert_eq(symlink("loop", "loop"), 0);
    expect_error(wf_file_save("", 0, "loop"), "symbolic links");
}

Test(files, a_set_may_have_more_files_than_can_be_open)
{
    enum { COUNT = 100 };
    wf_buffer *image = noise(WF_U8, 2, 2, 1);
    const wf_buffer *images[COUNT];
    char names[COUNT][16];
    const char *many[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof *names, "%d.npy", i);
        images[i] = image;
        many[i] = names[i];
    }
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){COUNT - 20, limit.rlim_max});
    cr_expect_eq(wf_image_save_all(images, many, COUNT), WF_OK, "%s", wf_last_error());
    setrlimit(RLIMIT_NOFILE, &limit);
    cr_expect_eq(count_files(), COUNT);
    wf_buffer_free(image);
}

static void expect_nothing_left_by(int number, bool is_named)
{
    pid_t child = fork();
    if (child == 0) {
        Draft draft = {0};
        signal(number, SIG_DFL);
        if (draft_open(&draft, "old") && (!is_named || draft_name(&draft)) && fputs("newer", draft.file) >= 0 &&
            raise(number) == 0 && draft_close(&draft))
            draft_publish(&draft);
        draft_free(&draft);
        _exit(0);
    }
    int status = 0;
    struct stat facts;
    cr_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == number);
    cr_expect(count_files() == 1 && stat("old", &facts) == 0 && facts.st_size == 3, "signal %d", number);
}

Test(files, a_signal_leaves_the_folder_as_it_was)
{
    cr_assert_eq(wf_file_save("old", 3, "old"), WF_OK);
    for (int is_named = 0; is_named <= 1; is_named++) {
        expect_nothing_left_by(SIGINT, is_named);
        expect_nothing_left_by(SIGHUP, is_named);
        expect_nothing_left_by(SIGTERM, is_named);
    }
    Draft draft = {0};
    bool can_be_unnamed = draft_open(&draft, "old") && draft.is_unnamed;
    draft_free(&draft);
    if (can_be_unnamed)
        expect_nothing_left_by(SIGKILL, false);
}

static void expect_converted(wf_type from, void *samples, wf_type to, const void *expected)
{
    wf_buffer *source = wf_buffer_wrap(samples, from, 1, &(wf_dimension){0, 4, 1});
    wf_buffer *result = wf_image_convert(source, to);
    cr_expect_arr_eq(wf_buffer_data(result), expected, bytes_of(result), "%s to %s", wf_type_name(from),
                     wf_type_name(to));
    wf_buffer_free(result);
    wf_buffer_free(source);
}

Test(files, samples_scale_between_types)
{
    uint8_t bytes[] = {0, 1, 51, 255};
    expect_converted(WF_U8, bytes, WF_U16, (uint16_t[]){0, 257, 13107, 65535});
    expect_converted(WF_U8, bytes, WF_F32, (float[]){0, 1 / 255.0f, 0.2f, 1});
    expect_converted(WF_U16, (uint16_t[]){128, 129, 13107, 65535}, WF_U8, bytes);
    expect_converted(WF_F32, (float[]){NAN, 0.004f, 0.2f, INFINITY}, WF_U8, bytes);
    expect_converted(WF_I16, (int16_t[]){-5, 128, 6553, 32767}, WF_U8, bytes);
    expect_converted(WF_BOOL, (bool[]){0, 1, 0, 1}, WF_U64, (uint64_t[]){0, UINT64_MAX, 0, UINT64_MAX});
    expect_converted(WF_F64, (double[]){-2, 0, 0.5, 1}, WF_F16, (uint16_t[]){0xc000, 0, 0x3800, 0x3c00});
}
