/* A model whose state lives on the GPU, in the primary context, as with OpenACC or CUDA Fortran: on a stream of its
 * own, in a CUDA graph, and with a stream for each thread. Then one that lends its host arrays for pinning. All must
 * give the CPU's bits. It loads the CUDA driver itself only so that it builds without the toolkit.
 *
 *     cc [-DDOUBLE] device.c $(pkg-config --cflags --libs wsm5) -pthread -ldl -lm && ./a.out [wsm5|wsm6]
 */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wsm5.h>

#ifdef DOUBLE
typedef double real;
#define REAL(name) name##_f64
#else
typedef float real;
#define REAL(name) name##_f32
#endif

enum { NI = 150, NK = 30, NJ = 40, HALO = 2, STEPS = 30, DT = 60 };

typedef real volume[NJ + 2 * HALO][NK][NI + 2 * HALO];
typedef real surface[NJ + 2 * HALO][NI + 2 * HALO];
typedef struct {
    volume th, q, qc, qi, qr, qs, qg, pii, den, p, delz, refl_10cm, praut;
    surface rain, rainncv, sr;
} state;

static state start, on_cpu, answer, *on_device;
static wsm5_options options = {.size = sizeof options};
static wsm5_handle *gpu;
static void *driver, *context;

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
static REAL(wsm5_tile) tile_of(state *s, REAL(wsm5_rate) *rate) {
    *rate = (REAL(wsm5_rate)){"praut", **s->praut};
    return (REAL(wsm5_tile)){
        .size = sizeof(REAL(wsm5_tile)),
        .bounds = {1 - HALO, NI + HALO, 1 - HALO, NJ + HALO, 1, NK, 1, NI, 1, NJ, 1, NK},
        .th = **s->th, .q = **s->q, .qc = **s->qc, .qi = **s->qi, .qr = **s->qr, .qs = **s->qs,
        .qg = options.scheme == WSM5_SCHEME_WSM6 ? **s->qg : NULL,
        .pii = **s->pii, .den = **s->den, .p = **s->p, .delz = **s->delz,
        .rain = *s->rain, .rainncv = *s->rainncv, .sr = *s->sr,
        .refl_10cm = **s->refl_10cm, .rates = rate, .rate_count = 1,
    };
}

static void step_host_arrays(const wsm5_handle *scheme, state *s) {
    REAL(wsm5_rate) rate;
    REAL(wsm5_tile) tile = tile_of(s, &rate);
    *s = start;
    for (int step = 0; step < STEPS; step++) TRY(REAL(wsm5_step)(scheme, &tile, DT));
}

static void upload(void *to, const void *from, size_t bytes) {
    TRY(CU(cuMemcpyHtoD_v2, (void *, const void *, size_t))(to, from, bytes));
    TRY(CU(cuCtxSynchronize, (void))());
}

static void download(void) { TRY(CU(cuMemcpyDtoH_v2, (void *, void *, size_t))(&answer, on_device, sizeof(state))); }

static void enqueue(int first_row, int last_row, void *stream) {
    REAL(wsm5_rate) rate;
    REAL(wsm5_tile) tile = tile_of(on_device, &rate);
    tile.bounds.jts = first_row, tile.bounds.jte = last_row;
    TRY(REAL(wsm5_step_device)(gpu, &tile, DT, stream));
}

/* Makes the column at i = 7 of a row impossible. */
static void spoil(int row) { upload(&on_device->den[HALO + row - 1][2][HALO + 6], &(real){-1}, sizeof(real)); }

/* A step only enqueues, so a bad column is reported when the host next waits, and only then. */
static void expect_report(void *stream, const char *words) {
    require(wsm5_synchronize(gpu, stream) == WSM5_ERROR_BAD_COLUMNS, "a bad column is reported");
    require(strstr(wsm5_last_error(), words) != NULL, words);
    TRY(wsm5_synchronize(gpu, stream));
}

static void step_on_a_stream(void *stream) {
    upload(on_device, &start, sizeof(state));
    for (int step = 0; step < STEPS; step++) enqueue(1, NJ, stream);
    TRY(wsm5_synchronize(gpu, stream));
    download();

    spoil(5);
    enqueue(1, NJ, stream);
    expect_report(stream, "1 bad column; first: den = -1.0 at (i, k, j) = (7, 3, 5)");
}

/* The first step of a kind loads its kernel and allocates, so one like it must have been taken before the capture. */
static void step_in_a_graph(void *stream) {
    void *graph, *runnable;
    upload(on_device, &start, sizeof(state));
    TRY(CU(cuStreamBeginCapture_v2, (void *, int))(stream, 0));
    enqueue(1, NJ, stream);
    TRY(CU(cuStreamEndCapture, (void *, void **))(stream, &graph));
    TRY(CU(cuGraphInstantiateWithFlags, (void **, void *, unsigned long long))(&runnable, graph, 0));
    for (int step = 0; step < STEPS; step++) TRY(CU(cuGraphLaunch, (void *, void *))(runnable, stream));
    TRY(wsm5_synchronize(gpu, stream));
    download();

    spoil(5);
    TRY(CU(cuGraphLaunch, (void *, void *))(runnable, stream));
    expect_report(stream, "1 bad column; first: den = -1.0 at (i, k, j) = (7, 3, 5)");
    TRY(CU(cuGraphExecDestroy, (void *))(runnable));
    TRY(CU(cuGraphDestroy, (void *))(graph));
}

static pthread_barrier_t both_threads;

/* Each of two threads steps half of the rows, and hears only of its own bad column. */
static void *step_half(void *is_second) {
    void *const per_thread = (void *)2; /* cudaStreamPerThread */
    int first = is_second ? NJ / 2 + 1 : 1, last = first + NJ / 2 - 1;
    TRY(CU(cuCtxSetCurrent, (void *))(context));
    for (int step = 0; step < STEPS; step++) enqueue(first, last, per_thread);
    TRY(wsm5_synchronize(gpu, per_thread));
    pthread_barrier_wait(&both_threads);
    if (!is_second) download(), spoil(5), spoil(25);
    pthread_barrier_wait(&both_threads);

    enqueue(first, last, per_thread);
    pthread_barrier_wait(&both_threads);
    expect_report(per_thread, is_second ? "1 bad column; first: den = -1.0 at (i, k, j) = (7, 3, 25)"
                                        : "1 bad column; first: den = -1.0 at (i, k, j) = (7, 3, 5)");
    return NULL;
}

static void step_in_two_threads(void) {
    pthread_t second;
    upload(on_device, &start, sizeof(state));
    TRY(pthread_barrier_init(&both_threads, NULL, 2));
    TRY(pthread_create(&second, NULL, step_half, "second"));
    step_half(NULL);
    TRY(pthread_join(second, NULL));
}

static void compare(const char *route) {
    require(memcmp(&answer, &on_cpu, sizeof(state)) == 0, route);
    printf("%s: the same bits as the CPU\n", route);
}

int main(int argc, char **argv) {
    wsm5_handle *cpu;
    make_storm(&start);
    if (argc > 1 && !strcmp(argv[1], "wsm6")) options.scheme = WSM5_SCHEME_WSM6;
    options.backend = WSM5_BACKEND_CPU;
    TRY(wsm5_create(&cpu, &options));
    step_host_arrays(cpu, &on_cpu);
    wsm5_destroy(cpu);
    require(on_cpu.rain[20][70] > 0, "it rains");

    int device;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || CU(cuInit, (unsigned))(0) || CU(cuDeviceGet, (int *, int))(&device, 0)) {
        puts("SKIPPED: there is no GPU, so device pointers and pinning were not tried");
        return 0;
    }
    void *current, *stream;
    const unsigned non_blocking = 1;
    TRY(CU(cuDevicePrimaryCtxRetain, (void **, int))(&context, device));
    TRY(CU(cuCtxSetCurrent, (void *))(context));
    TRY(CU(cuStreamCreate, (void **, unsigned))(&stream, non_blocking));
    TRY(CU(cuMemAlloc_v2, (state **, size_t))(&on_device, sizeof(state)));

    options.backend = WSM5_BACKEND_GPU;
    TRY(wsm5_create(&gpu, &options));
    step_on_a_stream(stream);
    compare("device pointers");
    step_in_a_graph(stream);
    compare("a CUDA graph");
    step_in_two_threads();
    compare("a stream for each thread");

    TRY(wsm5_pin(gpu, &answer, sizeof answer));
    step_host_arrays(gpu, &answer);
    TRY(wsm5_unpin(gpu, &answer));
    compare("pinned host arrays");
    step_host_arrays(gpu, &answer);
    compare("ordinary host arrays");
    wsm5_destroy(gpu);

    TRY(CU(cuCtxGetCurrent, (void **))(&current));
    require(current == context, "the model's context is still current");
    TRY(CU(cuMemFree_v2, (void *))(on_device));
    TRY(CU(cuStreamDestroy_v2, (void *))(stream));
    TRY(CU(cuDevicePrimaryCtxRelease_v2, (int))(device));
    return 0;
}
