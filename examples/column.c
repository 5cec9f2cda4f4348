/* Ten minutes of rain from one moist column.
 *
 *     cc column.c $(pkg-config --cflags --libs wsm5) -lm
 */
#include <math.h>
#include <stdio.h>
#include <wsm5.h>

enum { LEVELS = 20 };

int main(void) {
    float th[LEVELS], q[LEVELS], pii[LEVELS], den[LEVELS], p[LEVELS], delz[LEVELS];
    float qc[LEVELS] = {0}, qi[LEVELS] = {0}, qr[LEVELS] = {0}, qs[LEVELS] = {0};
    float rain = 0, rainncv, sr, reflectivity[LEVELS], condensation[LEVELS];
    for (int k = 0; k < LEVELS; k++) {
        th[k] = 300;
        pii[k] = 0.995f - 0.01f * k;
        p[k] = 1e5f * powf(pii[k], 3.5f);
        den[k] = p[k] / (287 * th[k] * pii[k]);
        delz[k] = 300;
        q[k] = 0.014f;
    }

    const wsm5_rate_f32 rates[] = {{"pcond", condensation}};
    const wsm5_tile_f32 tile = {
        .size = sizeof tile,
        .bounds = {.kme = LEVELS - 1, .kte = LEVELS - 1},
        .th = th, .q = q, .qc = qc, .qi = qi, .qr = qr, .qs = qs,
        .pii = pii, .den = den, .p = p, .delz = delz,
        .rain = &rain, .rainncv = &rainncv, .sr = &sr,
        .refl_10cm = reflectivity, .rates = rates, .rate_count = 1,
    };

    wsm5_handle *scheme;
    int status = wsm5_create_from_env(&scheme, NULL);
    for (int step = 0; step < 30 && status == WSM5_OK; step++) status = wsm5_step_f32(scheme, &tile, 20);
    wsm5_destroy(scheme);
    if (status != WSM5_OK) {
        fprintf(stderr, "%s\n", wsm5_last_error());
        return 1;
    }
    printf("%.2f mm of rain\n", rain);
    printf("%.1f dBZ at the ground, condensation of %.2e kg/kg/s at the top\n", reflectivity[0], condensation[LEVELS - 1]);
    return 0;
}
