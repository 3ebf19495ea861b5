#include "error.h"
#include "figures/raster.h"

#ifdef PENTAD_HAVE_GIF
#include <gif_lib.h>

enum { LONGEST_SIDE = 1024 };

/* A failed write shows on the stream, where the caller looks for it. */
static int write_bytes(GifFileType *gif, const GifByteType *bytes, int count)
{
    fwrite(bytes, 1, (size_t)count, gif->UserData);
    return count;
}

static bool put_screen(GifFileType *gif, const raster *r, figure_colors colors)
{
    palette p = palette_of(colors);
    GifColorType entries[PALETTE_SIZE];
    for (int level = 0; level < PALETTE_SIZE; level++)
        entries[level] = (GifColorType){p.rgb[level][0], p.rgb[level][1], p.rgb[level][2]};
    ColorMapObject map = {.ColorCount = PALETTE_SIZE, .BitsPerPixel = 8, .Colors = entries};

    static const char looping[] = "NETSCAPE2.0";
    static const GifByteType for_ever[] = {1, 0, 0};
    EGifSetGifVersion(gif, true);
    return EGifPutScreenDesc(gif, r->width, r->height, 8, PALETTE_BLANK, &map) &&
           EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(gif, sizeof looping - 1, looping) &&
           EGifPutExtensionBlock(gif, sizeof for_ever, for_ever) && EGifPutExtensionTrailer(gif);
}

static bool put_frame(GifFileType *gif, const raster *r, int centiseconds)
{
    GraphicsControlBlock control = {.DisposalMode = DISPOSE_DO_NOT,
                                    .DelayTime = centiseconds,
                                    .TransparentColor = NO_TRANSPARENT_COLOR};
    GifByteType packed[4];
    int length = (int)EGifGCBToExtension(&control, packed);
    return EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, length, packed) &&
           EGifPutImageDesc(gif, 0, 0, r->width, r->height, false, NULL) &&
           EGifPutLine(gif, r->levels, r->width * r->height);
}

bool figure_write_gif(FILE *stream, const figure *f)
{
    picture p;
    raster r;
    if (!picture_of(f, true, &p) || !raster_for(&p, LONGEST_SIDE, &r)) return false;
    int error = 0;
    GifFileType *gif = EGifOpen(stream, write_bytes, &error);
    if (!gif) return cli_fail("cannot encode a GIF: %s", GifErrorString(error));

    /* About three seconds a loop, at 4 to 25 frames a second. */
    const int64_t count = f->load_frame ? f->frame_count : p.frames.shape[0];
    int centiseconds = (int)fmin(fmax(300 / (double)count, 4), 25);
    bool ok = put_screen(gif, &r, f->colors);
    for (int64_t frame = 0; ok && frame < count; frame++) {
        ok = !f->load_frame || f->load_frame(f->user);
        raster_draw(&p, f->load_frame ? 0 : frame, &r);
        ok = ok && put_frame(gif, &r, centiseconds);
    }
    error = gif->Error;
    ok &= EGifCloseFile(gif, NULL) == GIF_OK;
    return ok || cli_fail("cannot encode a GIF: giflib's error %d", error);
}

bool figure_check_gif_is_built(void)
{
    return true;
}

#else

bool figure_write_gif(FILE *stream, const figure *f)
{
    (void)stream;
    (void)f;
    return figure_check_gif_is_built();
}

bool figure_check_gif_is_built(void)
{
    return cli_fail("this build lacks .gif; install giflib and build again, or write .png");
}

#endif
