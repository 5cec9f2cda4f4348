/* Steps one case from standard input to standard output, as a host that runs with flush-to-zero and rounding
 * towards zero. In: width, levels, rows and delt as doubles, then the fifteen arrays. Out: the same arrays. */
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
    double head[4];
    if (fread(head, sizeof head, 1, stdin) != 1) return 2;
    const int width = head[0], levels = head[1], rows = head[2];
    const size_t plane = (size_t)width * rows, volume = plane * levels, count = 10 * volume + 5 * plane;
    real *v = malloc(count * sizeof *v), *s = v + 10 * volume;
    if (fread(v, sizeof *v, count, stdin) != count) return 2;

    const TILE tile = {
        .size = sizeof tile,
        .bounds = {.ime = width - 1, .kme = levels - 1, .jme = rows - 1, .ite = width - 1, .kte = levels - 1, .jte = rows - 1},
        .th = v, .q = v + volume, .qc = v + 2 * volume, .qi = v + 3 * volume, .qr = v + 4 * volume, .qs = v + 5 * volume,
        .pii = v + 6 * volume, .den = v + 7 * volume, .p = v + 8 * volume, .delz = v + 9 * volume,
        .rain = s, .snow = s + plane, .rainncv = s + 2 * plane, .snowncv = s + 3 * plane, .sr = s + 4 * plane,
    };
    const unsigned modes = 7u << 22;
    __builtin_aarch64_set_fpcr(modes);

    wsm5_handle *scheme;
    if (wsm5_create_from_env(&scheme, NULL) != WSM5_OK || STEP(scheme, &tile, head[3]) != WSM5_OK) {
        fprintf(stderr, "%s\n", wsm5_last_error());
        return 1;
    }
    wsm5_destroy(scheme);
    if (__builtin_aarch64_get_fpcr() != modes) return 3;
    return fwrite(v, sizeof *v, count, stdout) == count ? 0 : 2;
}
