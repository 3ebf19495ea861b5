#include "figures/palette.h"

#include <math.h>
#include <string.h>

enum { STOPS = 33 };

/* Even samples of viridis and inferno, by Nathaniel Smith, Stefan van der Walt and Eric Firing
 * (CC0). */
static const uint32_t viridis[STOPS] = {
    0x440154, 0x470d60, 0x48186a, 0x482374, 0x472d7b, 0x453681, 0x424086, 0x3f4989, 0x3b528b,
    0x375a8d, 0x33638d, 0x2f6a8e, 0x2c728e, 0x297a8e, 0x26818e, 0x23898e, 0x21908c, 0x1f988b,
    0x1f9f88, 0x21a685, 0x28ae80, 0x31b57b, 0x3ebc74, 0x4cc26c, 0x5dc963, 0x6ece58, 0x82d34c,
    0x96d83f, 0xabdc32, 0xc0df24, 0xd5e21a, 0xeae51a, 0xfde725};
static const uint32_t inferno[STOPS] = {
    0x000004, 0x040312, 0x0b0724, 0x150b37, 0x210c4a, 0x2e0a5a, 0x3c0965, 0x4a0c6b, 0x57106d,
    0x63146e, 0x70196e, 0x7d1e6d, 0x89226a, 0x962766, 0xa32b61, 0xaf315c, 0xbb3755, 0xc63e4d,
    0xd14644, 0xdb4f3b, 0xe35932, 0xeb6528, 0xf1711e, 0xf67f14, 0xf98d0a, 0xfb9c06, 0xfcab0f,
    0xfbba1f, 0xf9ca32, 0xf5d949, 0xf2e865, 0xf3f586, 0xfcffa4};

/* Its Oklab lightness falls evenly from 0.97 in the middle to 0.40 at either end. */
static const uint32_t diverging[STOPS] = {
    0x16438e, 0x194e9c, 0x1d59aa, 0x2364b6, 0x2b6fc1, 0x357bca, 0x4187d2, 0x4f93d9, 0x5e9edf,
    0x6faae4, 0x80b5e7, 0x93c1ea, 0xa6cbec, 0xbad6ee, 0xcee0ef, 0xe2ebf1, 0xf5f5f5, 0xf1e7e3,
    0xefd8cf, 0xedc9bc, 0xeabaaa, 0xe7ab98, 0xe39c87, 0xde8d77, 0xd87e69, 0xd06f5c, 0xc86150,
    0xbf5445, 0xb4473c, 0xa83b34, 0x9c302d, 0x8e2628, 0x801e23};

static double channel_at(const uint32_t *stops, double fraction, int channel)
{
    double place = fraction * (STOPS - 1);
    int below = (int)fmin(place, STOPS - 2), shift = 16 - 8 * channel;
    double from = stops[below] >> shift & 255, to = stops[below + 1] >> shift & 255;
    return from + (to - from) * (place - below);
}

static palette palette_of_classes(void)
{
    static const uint32_t classes[FIGURE_CLASS_COUNT] = {0x8fbfe0, 0xf6b36b, 0x9bd095, 0xf4e285,
                                                         0xc5aee0, 0xf09a9a, 0x7fd1c7, 0xd2b899,
                                                         0xf5c4e1, 0xc3c9d1};
    palette p = {.rgb[PALETTE_BLANK] = {255, 255, 255}};
    for (int k = 0; k < FIGURE_CLASS_COUNT; k++) {
        for (int channel = 0; channel < 3; channel++) {
            const uint8_t light = classes[k] >> (16 - 8 * channel) & 255;
            p.rgb[k][channel] = light;
            p.rgb[FIGURE_CLASS_COUNT + k][channel] = (uint8_t)(light * 2 / 3);
        }
    }
    return p;
}

palette palette_of(figure_colors colors)
{
    if (colors == FIGURE_CLASSES) return palette_of_classes();
    const uint32_t *stops = colors == FIGURE_INFERNO     ? inferno
                            : colors == FIGURE_DIVERGING ? diverging
                                                         : viridis;
    palette p = {.rgb[PALETTE_BLANK] = {255, 255, 255}};
    for (int level = 0; level < PALETTE_LEVELS; level++) {
        double fraction = level / (PALETTE_LEVELS - 1.0);
        for (int channel = 0; channel < 3; channel++)
            p.rgb[level][channel] = (uint8_t)lround(
                colors == FIGURE_GRAY ? 255 * fraction : channel_at(stops, fraction, channel));
    }
    return p;
}

palette palette_for(const figure *f)
{
    static const uint8_t gray[] = {168, 168, 168}, blue[] = {86, 180, 233},
                         pale[] = {242, 243, 245};
    palette p = palette_of(f->colors);
    p.has_solid_blank = f->contours || f->is_magnitude || f->is_map;
    const uint8_t *blank = f->is_map ? pale : f->colors == FIGURE_GRAY ? blue : gray;
    if (p.has_solid_blank) memcpy(p.rgb[PALETTE_BLANK], blank, 3);
    return p;
}
