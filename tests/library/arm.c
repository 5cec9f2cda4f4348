/* Steps one case from standard input to standard output, as a host that runs with flush-to-zero and rounding
 * towards zero. In: width, levels, rows, delt and 1 for WSM6 as doubles, then eleven volumes and seven surface fields.
 * Out: the same arrays. */
#include <stdio.h>
#include <stdlib.h>
#include <wsm5.h>

#if BITS == 32
typedef float real;
#define TILE wsm5_tile_f32
#define STEP wsm5_step_f32
#else
typedef double real;
#define TILE wsm5_tile_f64
#define STEP wsm5_step_f64
#endif

int main(void) {
    double head[5];
    if (fread(head, sizeof head, 1, stdin) != 1) return 2;
    const int width = head[0], levels = head[1], rows = head[2], wsm6 = head[4];
    const size_t plane = (size_t)width * rows, volume = plane * levels, count = 11 * volume + 7 * plane;
    real *v = malloc(count * sizeof *v), *s = v + 11 * volume;
    if (fread(v, sizeof *v, count, stdin) != count) return 2;

    const TILE tile = {
        .size = sizeof tile,
        .bounds = {.ime = width - 1, .kme = levels - 1, .jme = rows - 1, .ite = width - 1, .kte = levels - 1, .jte = rows - 1},
        .th = v, .q = v + volume, .qc = v + 2 * volume, .qi = v + 3 * volume, .qr = v + 4 * volume, .qs = v + 5 * volume,
        .pii = v + 7 * volume, .den = v + 8 * volume, .p = v + 9 * volume, .delz = v + 10 * volume,
        .rain = s, .snow = s + plane, .rainncv = s + 3 * plane, .snowncv = s + 4 * plane, .sr = s + 6 * plane,
        .qg = wsm6 ? v + 6 * volume : NULL, .graupel = wsm6 ? s + 2 * plane : NULL, .graupelncv = wsm6 ? s + 5 * plane : NULL,
    };
    const unsigned modes = 7u << 22;
    __builtin_aarch64_set_fpcr(modes);

    const wsm5_options options = {.size = sizeof options, .scheme = wsm6 ? WSM5_SCHEME_WSM6 : WSM5_SCHEME_WSM5};
    wsm5_handle *scheme;
    if (wsm5_create_from_env(&scheme, &options) != WSM5_OK || STEP(scheme, &tile, head[3]) != WSM5_OK) {
        fprintf(stderr, "%s\n", wsm5_last_error());
        return 1;
    }
    wsm5_destroy(scheme);
    if (__builtin_aarch64_get_fpcr() != modes) return 3;
    return fwrite(v, sizeof *v, count, stdout) == count ? 0 : 2;
}
