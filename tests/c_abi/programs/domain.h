/* What the test programs share: a case in memory, and the two ways to step it. -DWSM6 chooses that scheme. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <wsm5.h>

#define CHECK(condition) \
    ((condition) ? (void)0 \
                 : (printf("%s:%d: not so: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, wsm5_last_error()), exit(99)))

#ifdef WSM6
#define GRAUPEL_ONLY(...) __VA_ARGS__,
#define SCHEME WSM5_SCHEME_WSM6
#define ORIGINAL wsm6_host_
#else
#define GRAUPEL_ONLY(...)
#define SCHEME WSM5_SCHEME_WSM5
#define ORIGINAL wsm5_host_
#endif

enum {
    TH, Q, QC, QI, QR, QS, GRAUPEL_ONLY(QG) PII, DEN, P, DELZ,
    RAIN, SNOW, GRAUPEL_ONLY(GRAUPEL) RAINNCV, SNOWNCV, GRAUPEL_ONLY(GRAUPELNCV) SR, FIELDS
};

static inline int is_optional(int f) { return f > RAIN && f != RAINNCV && f != SR; }

typedef struct {
    wsm5_bounds b;
    float dt;
    float *field[FIELDS];
} domain;

static inline size_t count(int first, int last) { return (size_t)((long)last - first + 1); }

static inline size_t bytes(const domain *d, int f) {
    size_t levels = f < RAIN ? count(d->b.kms, d->b.kme) : 1;
    return count(d->b.ims, d->b.ime) * levels * count(d->b.jms, d->b.jme) * sizeof(float);
}

/* A surface field is the same at any k. */
static inline float *at(const domain *d, int f, int i, int k, int j) {
    size_t row = count(d->b.jms, j) - 1;
    if (f < RAIN) row = row * count(d->b.kms, d->b.kme) + (k - d->b.kms);
    return d->field[f] + row * count(d->b.ims, d->b.ime) + (i - d->b.ims);
}

/* The first cell gets the indices (i, k, j) = (-3, 1, 10). */
static inline domain load(const char *path) {
    FILE *file = fopen(path, "rb");
    int shape[3];
    domain d;
    CHECK(file && fread(shape, sizeof shape, 1, file) == 1 && fread(&d.dt, sizeof d.dt, 1, file) == 1);
    int ie = -3 + shape[0] - 1, ke = shape[1], je = 10 + shape[2] - 1;
    d.b = (wsm5_bounds){-3, ie, 10, je, 1, ke, -3, ie, 10, je, 1, ke};
    for (int f = 0; f < FIELDS; f++) {
        d.field[f] = malloc(bytes(&d, f));
        CHECK(fread(d.field[f], bytes(&d, f), 1, file) == 1);
    }
    fclose(file);
    return d;
}

static inline void release(domain *d) {
    for (int f = 0; f < FIELDS; f++) free(d->field[f]);
}

/* Copies the tile of `from` to the same indices of `to`. */
static inline void copy(domain *to, const domain *from) {
    const wsm5_bounds *b = &from->b;
    for (int f = 0; f < FIELDS; f++)
        for (int j = b->jts; j <= b->jte; j++)
            for (int k = b->kts; k <= b->kte; k++)
                memcpy(at(to, f, b->its, k, j), at(from, f, b->its, k, j), count(b->its, b->ite) * sizeof(float));
}

/* Whether the tile of `wanted` has the same bits in `d`, in each field that `d` has. */
static inline int matches(const domain *d, const domain *wanted) {
    const wsm5_bounds *b = &wanted->b;
    for (int f = 0; f < FIELDS; f++)
        for (int j = b->jts; j <= b->jte && d->field[f]; j++)
            for (int k = b->kts; k <= b->kte; k++)
                if (memcmp(at(d, f, b->its, k, j), at(wanted, f, b->its, k, j), count(b->its, b->ite) * sizeof(float)))
                    return 0;
    return 1;
}

/* Address space that costs memory only where it is touched. */
static inline void *reserve(size_t size, int protection) {
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(start != MAP_FAILED);
    madvise(start, size, MADV_NOHUGEPAGE);
    return start;
}

static inline int step_original(const domain *d) {
    float *const *f = d->field;
    const wsm5_bounds *b = &d->b;
    const int unused = -999;
    return ORIGINAL(f[TH], f[PII], f[Q], f[QC], f[QI], f[QR], f[QS], GRAUPEL_ONLY(f[QG]) f[DEN], f[P], f[DELZ], &d->dt,
                    f[RAIN], f[RAINNCV], f[SR], f[SNOW], f[SNOWNCV], GRAUPEL_ONLY(f[GRAUPEL], f[GRAUPELNCV])
                    &unused, &unused, &unused, &unused, &unused, &unused,
                    &b->ims, &b->ime, &b->jms, &b->jme, &b->kms, &b->kme,
                    &b->its, &b->ite, &b->jts, &b->jte, &b->kts, &b->kte);
}

static inline wsm5_tile_f32 tile_of(const domain *d) {
    float *const *f = d->field;
    return (wsm5_tile_f32){
        .size = sizeof(wsm5_tile_f32), .bounds = d->b,
        .th = f[TH], .q = f[Q], .qc = f[QC], .qi = f[QI], .qr = f[QR], .qs = f[QS],
        .pii = f[PII], .den = f[DEN], .p = f[P], .delz = f[DELZ],
        .rain = f[RAIN], .snow = f[SNOW], .rainncv = f[RAINNCV], .snowncv = f[SNOWNCV], .sr = f[SR],
        GRAUPEL_ONLY(.qg = f[QG], .graupel = f[GRAUPEL], .graupelncv = f[GRAUPELNCV])
    };
}

static inline wsm5_handle *handle_from_env(void) {
    wsm5_handle *handle;
    CHECK(wsm5_create_from_env(&handle, &(wsm5_options){.size = sizeof(wsm5_options), .scheme = SCHEME}) == WSM5_OK);
    return handle;
}

static inline int step_handle(const wsm5_handle *handle, const domain *d) {
    wsm5_tile_f32 tile = tile_of(d);
    return wsm5_step_f32(handle, &tile, d->dt);
}
