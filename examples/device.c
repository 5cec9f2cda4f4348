/* A model whose state lives on the GPU, in the primary context and on a stream of its own, as with OpenACC or
 * CUDA Fortran; then one that lends its host arrays for pinning. Both must give the CPU's bits.
 * It loads the CUDA driver itself only so that it builds without the toolkit.
 *
 *     cc device.c $(pkg-config --cflags --libs wsm5) -ldl -lm
 */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wsm5.h>

enum { NI = 150, NK = 30, NJ = 40, HALO = 2, STEPS = 30, DT = 60 };

typedef float volume[NJ + 2 * HALO][NK][NI + 2 * HALO];
typedef float surface[NJ + 2 * HALO][NI + 2 * HALO];
typedef struct {
    volume th, q, qc, qi, qr, qs, pii, den, p, delz, refl_10cm, praut;
    surface rain, rainncv, sr;
} state;

static state start, on_cpu, answer;
static void *driver;

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n%s\n", what, wsm5_last_error());
    exit(1);
}

/* CUDA and this library both return 0 for success. */
#define TRY(call) require((call) == 0, #call)
#define CU(name, types) ((int(*) types)dlsym(driver, #name))

static void make_storm(state *s) {
    for (int j = HALO; j < NJ + HALO; j++)
        for (int k = 0; k < NK; k++)
            for (int i = HALO; i < NI + HALO; i++) {
                float pii = s->pii[j][k][i] = 0.99f - 0.011f * k;
                s->th[j][k][i] = 300 + k;
                s->p[j][k][i] = 1e5f * powf(pii, 3.5f);
                s->den[j][k][i] = s->p[j][k][i] / (287 * s->th[j][k][i] * pii);
                s->delz[j][k][i] = 350;
                s->q[j][k][i] = 0.02f * powf(pii, 6) / (1 + 0.002f * ((i - 70) * (i - 70) + (j - 20) * (j - 20)));
            }
}

/* Only takes addresses, so `s` may be on either side. */
static wsm5_tile_f32 tile_of(state *s, wsm5_rate_f32 *rate) {
    *rate = (wsm5_rate_f32){"praut", **s->praut};
    return (wsm5_tile_f32){
        .size = sizeof(wsm5_tile_f32),
        .bounds = {1 - HALO, NI + HALO, 1 - HALO, NJ + HALO, 1, NK, 1, NI, 1, NJ, 1, NK},
        .th = **s->th, .q = **s->q, .qc = **s->qc, .qi = **s->qi, .qr = **s->qr, .qs = **s->qs,
        .pii = **s->pii, .den = **s->den, .p = **s->p, .delz = **s->delz,
        .rain = *s->rain, .rainncv = *s->rainncv, .sr = *s->sr,
        .refl_10cm = **s->refl_10cm, .rates = rate, .rate_count = 1,
    };
}

static void step_host_arrays(const wsm5_handle *scheme, state *s) {
    wsm5_rate_f32 rate;
    wsm5_tile_f32 tile = tile_of(s, &rate);
    *s = start;
    for (int step = 0; step < STEPS; step++) TRY(wsm5_step_f32(scheme, &tile, DT));
}

static void step_device_arrays(const wsm5_handle *scheme, void *stream) {
    state *on_device;
    wsm5_rate_f32 rate;
    TRY(CU(cuMemAlloc_v2, (state **, size_t))(&on_device, sizeof(state)));
    wsm5_tile_f32 tile = tile_of(on_device, &rate);
    int (*upload)(void *, const void *, size_t, void *) = dlsym(driver, "cuMemcpyHtoDAsync_v2");

    TRY(upload(on_device, &start, sizeof(state), stream));
    for (int step = 0; step < STEPS; step++) TRY(wsm5_step_device_f32(scheme, &tile, DT, stream));
    TRY(CU(cuMemcpyDtoHAsync_v2, (void *, void *, size_t, void *))(&answer, on_device, sizeof(state), stream));
    TRY(wsm5_synchronize(scheme, stream));

    /* A step only enqueues, so a bad column is reported when the host next waits. */
    const float impossible = -1;
    TRY(upload(&on_device->den[HALO + 4][2][HALO + 6], &impossible, sizeof impossible, stream));
    TRY(wsm5_step_device_f32(scheme, &tile, DT, stream));
    require(wsm5_synchronize(scheme, stream) == WSM5_ERROR_BAD_COLUMNS, "a bad column is reported");
    require(strstr(wsm5_last_error(), "den = -1.0 at (i, k, j) = (7, 3, 5)") != NULL, "the report names the cell");
    TRY(wsm5_synchronize(scheme, stream));
    TRY(CU(cuMemFree_v2, (void *))(on_device));
}

static void compare(const char *route) {
    require(memcmp(&answer, &on_cpu, sizeof(state)) == 0, route);
    printf("%s: the same bits as the CPU\n", route);
}

int main(void) {
    wsm5_handle *cpu, *gpu;
    make_storm(&start);
    TRY(wsm5_create(&cpu, &(wsm5_options){.size = sizeof(wsm5_options), .backend = WSM5_BACKEND_CPU}));
    step_host_arrays(cpu, &on_cpu);
    wsm5_destroy(cpu);
    require(on_cpu.rain[20][70] > 0, "it rains");

    int device;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || CU(cuInit, (unsigned))(0) || CU(cuDeviceGet, (int *, int))(&device, 0)) {
        puts("SKIPPED: there is no GPU, so device pointers and pinning were not tried");
        return 0;
    }
    void *context, *current, *stream;
    const unsigned non_blocking = 1;
    TRY(CU(cuDevicePrimaryCtxRetain, (void **, int))(&context, device));
    TRY(CU(cuCtxSetCurrent, (void *))(context));
    TRY(CU(cuStreamCreate, (void **, unsigned))(&stream, non_blocking));

    TRY(wsm5_create(&gpu, &(wsm5_options){.size = sizeof(wsm5_options), .backend = WSM5_BACKEND_GPU, .device = 0}));
    step_device_arrays(gpu, stream);
    compare("device pointers");

    TRY(wsm5_pin(gpu, &answer, sizeof answer));
    step_host_arrays(gpu, &answer);
    TRY(wsm5_unpin(gpu, &answer));
    compare("pinned host arrays");
    step_host_arrays(gpu, &answer);
    compare("ordinary host arrays");
    wsm5_destroy(gpu);

    TRY(CU(cuCtxGetCurrent, (void **))(&current));
    require(current == context, "the model's context is still current");
    TRY(CU(cuStreamDestroy_v2, (void *))(stream));
    TRY(CU(cuDevicePrimaryCtxRelease_v2, (int))(device));
    return 0;
}
