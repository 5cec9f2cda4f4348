/* A model as WRF 3.0 is one: `model STEPS TILES [poisoned]` steps input.bin as rank 7, in TILES bands of rows.
 * It prints how many calls failed, and whether it ends with the bits of expected.bin. */
#include "domain.h"

#include <math.h>

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    int steps = atoi(argv[1]), tiles = atoi(argv[2]), failures = 0;
    domain d = load("input.bin"), expected = load("expected.bin");
    if (argc > 3) *at(&d, QR, -2, 3, 11) = NAN;

    int rank = 7, ranks = 8, rank_in_node = 5, levels = 0, rows = count(d.b.jts, d.b.jte);
    failures += wsm5_gpu_init_(&rank, &ranks, &rank_in_node) != WSM5_OK;
    for (int step = 0; step < steps; step++) {
        CHECK(get_wsm5_gpu_levels_(&levels) == WSM5_OK && levels >= 1024);
        for (int n = 0; n < tiles; n++) {
            domain band = d;
            band.b.jts = d.b.jts + rows * n / tiles;
            band.b.jte = d.b.jts + rows * (n + 1) / tiles - 1;
            failures += step_original(&band) != WSM5_OK;
        }
    }
    printf("%d failures, %s bits\n", failures, matches(&d, &expected) ? "expected" : "other");
    return 0;
}
