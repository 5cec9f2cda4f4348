/* A host whose memory runs out at each allocation of a step in turn. The step must say so and change nothing, or do
 * its work without. It runs under WSM5_ON_ERROR=warn, and prints how many steps were refused. The host
 * cannot start threads either. */
#include "domain.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

/* How many more allocations succeed. */
static atomic_long allowance = LONG_MAX;

static int is_granted(void) { return allowance-- > 0 ? 1 : (errno = ENOMEM, 0); }

void *malloc(size_t size) { return is_granted() ? __libc_malloc(size) : NULL; }
void *calloc(size_t n, size_t size) { return is_granted() ? __libc_calloc(n, size) : NULL; }
void *realloc(void *old, size_t size) { return is_granted() ? __libc_realloc(old, size) : NULL; }

int posix_memalign(void **start, size_t alignment, size_t size) {
    return is_granted() && (*start = __libc_memalign(alignment, size)) ? 0 : ENOMEM;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    (void)thread, (void)attributes, (void)start, (void)argument;
    return EAGAIN;
}

int main(void) {
    wsm5_handle *threaded;
    CHECK(wsm5_create(&threaded, &(wsm5_options){.size = sizeof(wsm5_options), .threads = 3}) == WSM5_ERROR_MEMORY);
    CHECK(strstr(wsm5_last_error(), "cannot start 3 threads"));

    domain d = load("input.bin"), input = load("input.bin"), expected = load("expected.bin");
    wsm5_tile_f32 tile = tile_of(&d);
    tile.refl_10cm = malloc(bytes(&d, TH));
    tile.rates = &(wsm5_rate_f32){"praut", malloc(bytes(&d, TH))};
    int refused = 0;
    for (tile.rate_count = 0; tile.rate_count <= 1; tile.rate_count++)
        for (long granted = 0, ran_out = 1; ran_out; granted++) {
            wsm5_handle *handle = handle_from_env();
            copy(&d, &input);
            allowance = granted;
            int status = wsm5_step_f32(handle, &tile, d.dt);
            ran_out = allowance < 0, allowance = LONG_MAX;
            if (status == WSM5_ERROR_MEMORY) {
                CHECK(ran_out && strstr(wsm5_last_error(), "out of memory") && matches(&d, &input));
                refused++;
                status = wsm5_step_f32(handle, &tile, d.dt);
            }
            CHECK(status == WSM5_OK && matches(&d, &expected));

            /* The handle now has its scratch, and the report of a bad column needs no memory. */
            *at(&d, QR, -2, 3, 11) = NAN;
            allowance = 0;
            status = wsm5_step_f32(handle, &tile, d.dt);
            allowance = LONG_MAX;
            CHECK(status == WSM5_ERROR_MEMORY || (status == WSM5_ERROR_BAD_COLUMNS && strstr(wsm5_last_error(), "NaN")));
            wsm5_destroy(handle);
        }
    printf("%d\n", refused);
    return 0;
}
