/* Linked with --wrap=wsm5_create_from_env, shows the options that a handle is made from. */
#include <stdio.h>
#include <wsm5.h>

int __real_wsm5_create_from_env(struct wsm5_handle **handle, const struct wsm5_options *options);

int __wrap_wsm5_create_from_env(struct wsm5_handle **handle, const struct wsm5_options *options) {
    printf("rank %d asks for device %d\n", options->rank, options->device);
    fflush(stdout);
    return __real_wsm5_create_from_env(handle, options);
}
