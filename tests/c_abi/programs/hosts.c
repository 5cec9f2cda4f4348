/* Hosts that make a library's life hard: `hosts NAME` is one of them. Each must get the bits of expected.bin. */
#include "domain.h"

#include <fenv.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static domain d, expected;

#if defined(__x86_64__)
#include <xmmintrin.h>
static unsigned long control(void) { return _mm_getcsr(); }
static void flush_to_zero(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }
#else
static unsigned long control(void) { return __builtin_aarch64_get_fpcr(); }
static void flush_to_zero(void) { __builtin_aarch64_set_fpcr(control() | 1 << 24); }
#endif

/* The library's threads are born in this call, and so inherit the environment. */
static void keeps_the_environment(void) {
    feclearexcept(FE_ALL_EXCEPT);
    unsigned long before = control();
    int rounding = fegetround(), traps = fegetexcept();
    CHECK(step_original(&d) == WSM5_OK);
    CHECK(matches(&d, &expected));
    /* Reporting these compares and converts them. */
    const unsigned signalling_nan = 0x7fa00000;
    memcpy(at(&d, Q, 0, 2, 10), &signalling_nan, sizeof signalling_nan);
    CHECK(step_original(&d) == WSM5_ERROR_BAD_COLUMNS);
    memcpy(&d.dt, &signalling_nan, sizeof signalling_nan);
    CHECK(step_original(&d) == WSM5_ERROR_ARGUMENT);
    CHECK(control() == before && fegetround() == rounding && fegetexcept() == traps && !fetestexcept(FE_ALL_EXCEPT));
}

static void traps(void) { feenableexcept(FE_ALL_EXCEPT), keeps_the_environment(); }
static void flushing(void) { flush_to_zero(), keeps_the_environment(); }
static void upward(void) { fesetround(FE_UPWARD), keeps_the_environment(); }
static void downward(void) { fesetround(FE_DOWNWARD), keeps_the_environment(); }
static void toward_zero(void) { fesetround(FE_TOWARDZERO), keeps_the_environment(); }

static pthread_barrier_t start_together;

static void *step_part(void *part) {
    pthread_barrier_wait(&start_together);
    CHECK(step_original(part) == WSM5_OK);
    return NULL;
}

/* Two threads a row, so that tiles meet within vectors. They also race to make the handle. */
static void small_stacks(void) {
    int threads = 2 * count(d.b.jts, d.b.jte);
    pthread_t thread[threads];
    domain part[threads];
    pthread_attr_t attributes;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 256 * 1024));
    CHECK(!pthread_barrier_init(&start_together, NULL, threads));
    for (int n = 0; n < threads; n++) {
        part[n] = d;
        part[n].b.jts = part[n].b.jte = d.b.jts + n / 2;
        if (n % 2) part[n].b.its = d.b.its + 5;
        else part[n].b.ite = d.b.its + 4;
        CHECK(!pthread_create(&thread[n], &attributes, step_part, &part[n]));
    }
    for (int n = 0; n < threads; n++) CHECK(!pthread_join(thread[n], NULL));
    CHECK(matches(&d, &expected));
}

/* Narrow and wide tiles in turn, with a shallow nest between them. */
static void alternating(void) {
    const int widths[] = {1, 33, 2, 16, 7, 64};
    domain part = d, nest = load("input.bin");
    for (int n = 0; part.b.its <= d.b.ite; n++, part.b.its = part.b.ite + 1) {
        part.b.ite = part.b.its + widths[n % 6] - 1;
        if (part.b.ite > d.b.ite) part.b.ite = d.b.ite;
        nest.b.kte = 2 + 5 * (n % 3);
        CHECK(step_original(&part) == WSM5_OK && step_original(&nest) == WSM5_OK);
    }
    CHECK(matches(&d, &expected));
}

/* Each subset of the optional surface fields. */
static void null_snow(void) {
    for (int absent = 1; absent < 16; absent++) {
        domain fresh = load("input.bin");
        for (int f = 0, bit = 1; f < FIELDS; f++) {
            if (!is_optional(f)) continue;
            if (absent & bit) fresh.field[f] = NULL;
            bit *= 2;
        }
        CHECK(step_original(&fresh) == WSM5_OK && matches(&fresh, &expected));
    }
}

/* Each generation has used the library's threads before it forks, and uses them again afterwards. */
static void forking(void) {
    wsm5_handle *handle = handle_from_env();
    domain input = load("input.bin");
    for (int generation = 0, is_done = 0;; generation++) {
        alarm(60);
        copy(&d, &input);
        CHECK(step_original(&d) == WSM5_OK && matches(&d, &expected));
        copy(&d, &input);
        CHECK(step_handle(handle, &d) == WSM5_OK && matches(&d, &expected));
        if (is_done || generation == 2) break;
        pid_t child = fork();
        int status;
        if (child) CHECK(waitpid(child, &status, 0) == child && status == 0), is_done = 1;
    }
    /* A child that never steps must be able to end too. */
    if (!fork()) alarm(60), wsm5_destroy(handle), exit(0);
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    wsm5_destroy(handle);
}

/* Memory that begins or ends at a page that cannot be touched. */
static float *fenced(size_t size, int at_the_end) {
    size_t page = sysconf(_SC_PAGESIZE), whole = (size + page - 1) / page * page;
    char *inside = (char *)reserve(whole + 2 * page, PROT_NONE) + page;
    CHECK(!mprotect(inside, whole, PROT_READ | PROT_WRITE));
    return (float *)(at_the_end ? inside + whole - size : inside);
}

static void unmapped_pages(void) {
    wsm5_handle *handle = handle_from_env();
    for (int at_the_end = 0; at_the_end <= 1; at_the_end++) {
        domain tight = d;
        for (int f = 0; f < FIELDS; f++) tight.field[f] = fenced(bytes(&d, f), at_the_end);
        copy(&tight, &d);
        CHECK(step_original(&tight) == WSM5_OK && matches(&tight, &expected));

        copy(&tight, &d);
        wsm5_tile_f32 tile = tile_of(&tight);
        wsm5_rate_f32 rate = {"flux_qr", NULL};
        float **outputs[] = {&tile.re_cloud, &tile.re_ice, &tile.re_snow, &tile.refl_10cm, &rate.values};
        for (int n = 0; n < 5; n++) *outputs[n] = fenced(bytes(&d, TH), at_the_end);
        tile.rates = &rate, tile.rate_count = 1;
        CHECK(wsm5_step_f32(handle, &tile, d.dt) == WSM5_OK && matches(&tight, &expected));
    }
}

/* Rows lie 2^30 elements apart, and the tile starts three rows in. */
static void huge_arrays(void) {
    domain huge = d;
    huge.b.ims = d.b.ite - (1 << 20) + 1, huge.b.kme = 1 << 10, huge.b.jms = d.b.jts - 3;
    for (int f = 0; f < FIELDS; f++) huge.field[f] = reserve(bytes(&huge, f), PROT_READ | PROT_WRITE);
    float *first = at(&huge, TH, d.b.its, 1, d.b.jts), *last = at(&huge, TH, d.b.its, 1, d.b.jte);
    CHECK(first - huge.field[TH] > 1L << 31 && last - first > 1L << 32);
    copy(&huge, &d);
    CHECK(step_original(&huge) == WSM5_OK && matches(&huge, &expected));
}

/* The start-up line, a warning and the totals at exit all have nowhere to go. */
static void closed_stderr(void) {
    CHECK(!close(STDERR_FILENO));
    CHECK(step_original(&d) == WSM5_OK && matches(&d, &expected));
    d.dt = -1;
    CHECK(step_original(&d) == WSM5_ERROR_ARGUMENT);
}

static void *step_for_ever(void *handle) {
    domain own = load("input.bin"), input = load("input.bin");
    for (int first = 1;; first = 0) {
        copy(&own, &input);
        CHECK(step_handle(handle, &own) == WSM5_OK);
        if (first) pthread_barrier_wait(&start_together);
    }
    return NULL;
}

static void step_while_exiting(void) {
    if (step_original(&d) != WSM5_OK || !matches(&d, &expected)) _exit(98);
}

static void exit_with_live_handles(void) {
    pthread_t thread;
    CHECK(!atexit(step_while_exiting) && !pthread_barrier_init(&start_together, NULL, 2));
    handle_from_env(); /* One stays idle, and the other busy. */
    CHECK(!pthread_create(&thread, NULL, step_for_ever, handle_from_env()));
    pthread_barrier_wait(&start_together);
}

static size_t heap_bytes(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

static size_t resident_bytes(void) {
    size_t pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%*u %zu", &pages) == 1);
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

/* Every tenth call fails. A leak of one byte a call would show in the heap. */
static void many_calls(void) {
    domain input = load("input.bin");
    size_t heap = 0, resident = 0;
    for (int call = -1000; call < 100000; call++) {
        if (call == 0) resident = resident_bytes(), heap = heap_bytes();
        domain part = d;
        if (call % 2 == 0) part.b.ite = d.b.its + 2;
        copy(&d, &input);
        if (call % 10 == 0) *at(&d, P, d.b.its, 1, d.b.jts) = NAN;
        CHECK(step_original(&part) == (call % 10 ? WSM5_OK : WSM5_ERROR_BAD_COLUMNS));
    }
    CHECK(heap_bytes() < heap + 50000 && resident_bytes() < resident + 1000000);
    CHECK(matches(&d, &expected));
}

int main(int argc, char **argv) {
#define HOST(name) {#name, name}
    const struct {
        const char *name;
        void (*run)(void);
    } hosts[] = {HOST(traps), HOST(flushing), HOST(upward), HOST(downward), HOST(toward_zero), HOST(small_stacks),
                 HOST(alternating), HOST(null_snow), HOST(unmapped_pages), HOST(huge_arrays), HOST(closed_stderr),
                 HOST(exit_with_live_handles), HOST(many_calls), HOST(forking)};
    d = load("input.bin"), expected = load("expected.bin");
    for (size_t n = 0; n < sizeof hosts / sizeof *hosts; n++)
        if (argc == 2 && !strcmp(argv[1], hosts[n].name)) return hosts[n].run(), 0;
    return 2;
}
