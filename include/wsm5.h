/* WRF's WSM5 and WSM6 cloud microphysics. The manual is docs/library.md.
 * Unless it says otherwise, a function that returns int returns WSM5_OK or a WSM5_ERROR_... status. */

#ifndef WSM5_H
#define WSM5_H

/* Generated from src/ffi by `make header`. Do not edit. */

#include <stddef.h>

/**
 * Status: success.
 */
#define WSM5_OK 0

/**
 * Status: an argument, option or setting cannot be used. Nothing was changed.
 */
#define WSM5_ERROR_ARGUMENT 1

/**
 * Status: some columns cannot be computed. All others were stepped.
 */
#define WSM5_ERROR_BAD_COLUMNS 2

/**
 * Status: the GPU is missing or has failed.
 */
#define WSM5_ERROR_GPU 3

/**
 * Status: a fault in this library. The arrays may be partly stepped.
 */
#define WSM5_ERROR_INTERNAL 4

/**
 * Status: there is no memory for the step, or threads cannot be started. Nothing was changed.
 */
#define WSM5_ERROR_MEMORY 5

/**
 * Scheme: WSM5.
 */
#define WSM5_SCHEME_WSM5 0

/**
 * Scheme: WSM6, which adds graupel. It has one edition.
 */
#define WSM5_SCHEME_WSM6 1

/**
 * Edition: the answers of WRF 3.8.1 to 4.7.1.
 */
#define WSM5_EDITION_WRF4 0

/**
 * Edition: the answers of WRF 3.0.1.1.
 */
#define WSM5_EDITION_WRF30 1

/**
 * Back end: the GPU where there is one and it wins. If it fails, the CPU finishes the call.
 */
#define WSM5_BACKEND_AUTO 0

/**
 * Back end: the CPU. The CUDA driver is never loaded.
 */
#define WSM5_BACKEND_CPU 1

/**
 * Back end: the GPU. A missing or failing one is an error.
 */
#define WSM5_BACKEND_GPU 2

/**
 * Instruction set: the best that the processor has.
 */
#define WSM5_SIMD_BEST 0

/**
 * Instruction set: one column at a time.
 */
#define WSM5_SIMD_SCALAR 1

/**
 * Instruction set: AVX2 with FMA.
 */
#define WSM5_SIMD_AVX2 2

/**
 * Instruction set: AVX-512.
 */
#define WSM5_SIMD_AVX512 3

/**
 * Instruction set: Arm's NEON.
 */
#define WSM5_SIMD_NEON 4

/**
 * The scheme with its options, threads and GPU buffers. Many threads may use one at once.
 */
typedef struct wsm5_handle wsm5_handle;

/**
 * The host model's physical constants, under WRF's names. Start from `wsm5_constants_init`.
 */
typedef struct wsm5_constants {
  /**
   * The size of this struct.
   */
  size_t size;
  /**
   * Heat capacity of dry air, J kg-1 K-1.
   */
  double cpd;
  /**
   * Heat capacity of vapour, J kg-1 K-1.
   */
  double cpv;
  /**
   * Gas constant of vapour, J kg-1 K-1.
   */
  double rv;
  /**
   * The gas constant of dry air over that of vapour.
   */
  double ep2;
  /**
   * Heat capacity of liquid water, J kg-1 K-1.
   */
  double cliq;
  /**
   * Heat capacity of ice, J kg-1 K-1.
   */
  double cice;
  /**
   * The melting point T0, K.
   */
  double t0c;
  /**
   * Saturation vapour pressure at the triple point, Pa.
   */
  double psat;
  /**
   * Latent heat of vaporisation at T0, J kg-1.
   */
  double xlv0;
  /**
   * Latent heat of sublimation, J kg-1.
   */
  double xls;
  /**
   * Latent heat of fusion at T0, J kg-1.
   */
  double xlf0;
  /**
   * The smallest mixing ratio that counts, kg kg-1.
   */
  double qmin;
  /**
   * Reference density of air, kg m-3.
   */
  double den0;
  /**
   * Density of liquid water, kg m-3.
   */
  double denr;
  /**
   * Density of snow, kg m-3.
   */
  double dens;
  /**
   * Effective radius where there is no cloud water, m.
   */
  double re_cloud_background;
  /**
   * Effective radius where there is no cloud ice, m.
   */
  double re_ice_background;
  /**
   * Effective radius where there is no snow, m.
   */
  double re_snow_background;
  /**
   * The largest effective radius of cloud droplets, m. 0 means WRF's.
   */
  double re_cloud_max;
  /**
   * The largest effective radius of cloud ice, m. 0 means WRF's.
   */
  double re_ice_max;
  /**
   * The largest effective radius of snow, m. 0 means WRF's.
   */
  double re_snow_max;
} wsm5_constants;

/**
 * Inclusive index bounds, in WRF's order. They may be negative.
 *
 * Volumes lie in memory as Fortran's `(ims:ime, kms:kme, jms:jme)` and surface fields as
 * `(ims:ime, jms:jme)`, with i fastest. A step computes `its:ite, kts:kte, jts:jte`, where
 * `kts` is at the ground, and touches nothing outside that.
 */
typedef struct wsm5_bounds {
  /**
   * First i in memory.
   */
  int ims;
  /**
   * Last i in memory.
   */
  int ime;
  /**
   * First j in memory.
   */
  int jms;
  /**
   * Last j in memory.
   */
  int jme;
  /**
   * First k in memory.
   */
  int kms;
  /**
   * Last k in memory.
   */
  int kme;
  /**
   * First i of the tile.
   */
  int its;
  /**
   * Last i of the tile.
   */
  int ite;
  /**
   * First j of the tile.
   */
  int jts;
  /**
   * Last j of the tile.
   */
  int jte;
  /**
   * First k of the tile.
   */
  int kts;
  /**
   * Last k of the tile.
   */
  int kte;
} wsm5_bounds;

/**
 * A request for one process rate.
 */
typedef struct wsm5_rate_f32 {
  /**
   * Its name, such as "praut".
   */
  const char *name;
  /**
   * Output: a volume of its means over the step, which are 0 if the scheme lacks it.
   */
  float *values;
} wsm5_rate_f32;

/**
 * A parameter that has a value in each column.
 */
typedef struct wsm5_parameter_f32 {
  /**
   * Its name, such as "xncr". One that the scheme lacks is ignored.
   */
  const char *name;
  /**
   * Surface: its values. One that is out of range makes its column a bad one.
   */
  const float *values;
} wsm5_parameter_f32;

/**
 * The arrays of one step, under WRF's names. Zero the struct, then set what is needed.
 *
 * Each pointer is to the start of a whole array, halos included. An array that is written must
 * not overlap any other.
 */
typedef struct wsm5_tile_f32 {
  /**
   * The size of this struct.
   */
  size_t size;
  /**
   * The bounds of the arrays, and of the part to compute.
   */
  struct wsm5_bounds bounds;
  /**
   * Potential temperature, K.
   */
  float *th;
  /**
   * Mixing ratio of vapour, kg kg-1.
   */
  float *q;
  /**
   * Mixing ratio of cloud water, kg kg-1.
   */
  float *qc;
  /**
   * Mixing ratio of cloud ice, kg kg-1.
   */
  float *qi;
  /**
   * Mixing ratio of rain, kg kg-1.
   */
  float *qr;
  /**
   * Mixing ratio of snow, kg kg-1.
   */
  float *qs;
  /**
   * Exner function.
   */
  const float *pii;
  /**
   * Density of dry air, kg m-3.
   */
  const float *den;
  /**
   * Pressure, Pa.
   */
  const float *p;
  /**
   * Thickness of the layer, m.
   */
  const float *delz;
  /**
   * Surface: running total of all precipitation, mm.
   */
  float *rain;
  /**
   * Surface output: this step's precipitation, mm.
   */
  float *rainncv;
  /**
   * Surface output: the frozen share of this step's precipitation.
   */
  float *sr;
  /**
   * Surface, optional: running total of snow and ice, mm of water.
   */
  float *snow;
  /**
   * Surface output, optional: this step's snow and ice, mm of water.
   */
  float *snowncv;
  /**
   * Optional output: effective radius of cloud droplets, m. Give all three radii or none.
   */
  float *re_cloud;
  /**
   * Optional output: effective radius of cloud ice, m.
   */
  float *re_ice;
  /**
   * Optional output: effective radius of snow, m.
   */
  float *re_snow;
  /**
   * Optional output: radar reflectivity at 10 cm, dBZ.
   */
  float *refl_10cm;
  /**
   * Optional: the process rates wanted, in any order.
   */
  const struct wsm5_rate_f32 *rates;
  /**
   * The number of `rates`.
   */
  size_t rate_count;
  /**
   * The host's constants, or null for WRF's.
   */
  const struct wsm5_constants *constants;
  /**
   * WSM6: mixing ratio of graupel, kg kg-1.
   */
  float *qg;
  /**
   * WSM6, surface, optional: running total of graupel, mm of water.
   */
  float *graupel;
  /**
   * WSM6, surface output, optional: this step's graupel, mm of water.
   */
  float *graupelncv;
  /**
   * WSM6, optional output: production of precipitation, for WRF-Chem's scavenging, kg kg-1 s-1.
   */
  float *rainprod;
  /**
   * WSM6, optional output: evaporation of precipitation, for the same, kg kg-1 s-1.
   */
  float *evapprod;
  /**
   * Temperature, K, for a host that has it in place of `th` and `pii`. Those are then null.
   */
  float *t;
  /**
   * Surface, optional, for error messages and captures: latitude, degrees north.
   */
  const float *lat;
  /**
   * Surface, optional, for the same: longitude, degrees east.
   */
  const float *lon;
  /**
   * For the same: the number of the domain or nest, or 0.
   */
  int nest;
  /**
   * For the same: the model's time at the start of the step, as in "2019-05-01_12:00:00", or null.
   */
  const char *time;
  /**
   * Optional: the parameters that vary by column, in any order. All others are the handle's.
   */
  const struct wsm5_parameter_f32 *parameters;
  /**
   * The number of `parameters`.
   */
  size_t parameter_count;
} wsm5_tile_f32;

/**
 * A request for one process rate.
 */
typedef struct wsm5_rate_f64 {
  /**
   * Its name, such as "praut".
   */
  const char *name;
  /**
   * Output: a volume of its means over the step, which are 0 if the scheme lacks it.
   */
  double *values;
} wsm5_rate_f64;

/**
 * A parameter that has a value in each column.
 */
typedef struct wsm5_parameter_f64 {
  /**
   * Its name, such as "xncr". One that the scheme lacks is ignored.
   */
  const char *name;
  /**
   * Surface: its values. One that is out of range makes its column a bad one.
   */
  const double *values;
} wsm5_parameter_f64;

/**
 * The arrays of one step, under WRF's names. Zero the struct, then set what is needed.
 *
 * Each pointer is to the start of a whole array, halos included. An array that is written must
 * not overlap any other.
 */
typedef struct wsm5_tile_f64 {
  /**
   * The size of this struct.
   */
  size_t size;
  /**
   * The bounds of the arrays, and of the part to compute.
   */
  struct wsm5_bounds bounds;
  /**
   * Potential temperature, K.
   */
  double *th;
  /**
   * Mixing ratio of vapour, kg kg-1.
   */
  double *q;
  /**
   * Mixing ratio of cloud water, kg kg-1.
   */
  double *qc;
  /**
   * Mixing ratio of cloud ice, kg kg-1.
   */
  double *qi;
  /**
   * Mixing ratio of rain, kg kg-1.
   */
  double *qr;
  /**
   * Mixing ratio of snow, kg kg-1.
   */
  double *qs;
  /**
   * Exner function.
   */
  const double *pii;
  /**
   * Density of dry air, kg m-3.
   */
  const double *den;
  /**
   * Pressure, Pa.
   */
  const double *p;
  /**
   * Thickness of the layer, m.
   */
  const double *delz;
  /**
   * Surface: running total of all precipitation, mm.
   */
  double *rain;
  /**
   * Surface output: this step's precipitation, mm.
   */
  double *rainncv;
  /**
   * Surface output: the frozen share of this step's precipitation.
   */
  double *sr;
  /**
   * Surface, optional: running total of snow and ice, mm of water.
   */
  double *snow;
  /**
   * Surface output, optional: this step's snow and ice, mm of water.
   */
  double *snowncv;
  /**
   * Optional output: effective radius of cloud droplets, m. Give all three radii or none.
   */
  double *re_cloud;
  /**
   * Optional output: effective radius of cloud ice, m.
   */
  double *re_ice;
  /**
   * Optional output: effective radius of snow, m.
   */
  double *re_snow;
  /**
   * Optional output: radar reflectivity at 10 cm, dBZ.
   */
  double *refl_10cm;
  /**
   * Optional: the process rates wanted, in any order.
   */
  const struct wsm5_rate_f64 *rates;
  /**
   * The number of `rates`.
   */
  size_t rate_count;
  /**
   * The host's constants, or null for WRF's.
   */
  const struct wsm5_constants *constants;
  /**
   * WSM6: mixing ratio of graupel, kg kg-1.
   */
  double *qg;
  /**
   * WSM6, surface, optional: running total of graupel, mm of water.
   */
  double *graupel;
  /**
   * WSM6, surface output, optional: this step's graupel, mm of water.
   */
  double *graupelncv;
  /**
   * WSM6, optional output: production of precipitation, for WRF-Chem's scavenging, kg kg-1 s-1.
   */
  double *rainprod;
  /**
   * WSM6, optional output: evaporation of precipitation, for the same, kg kg-1 s-1.
   */
  double *evapprod;
  /**
   * Temperature, K, for a host that has it in place of `th` and `pii`. Those are then null.
   */
  double *t;
  /**
   * Surface, optional, for error messages and captures: latitude, degrees north.
   */
  const double *lat;
  /**
   * Surface, optional, for the same: longitude, degrees east.
   */
  const double *lon;
  /**
   * For the same: the number of the domain or nest, or 0.
   */
  int nest;
  /**
   * For the same: the model's time at the start of the step, as in "2019-05-01_12:00:00", or null.
   */
  const char *time;
  /**
   * Optional: the parameters that vary by column, in any order. All others are the handle's.
   */
  const struct wsm5_parameter_f64 *parameters;
  /**
   * The number of `parameters`.
   */
  size_t parameter_count;
} wsm5_tile_f64;

/**
 * Receives one line, with no newline, in the thread that called the library. Several threads may
 * be in it at once.
 */
typedef void (*wsm5_logger)(void *context, const char *line);

/**
 * How a handle computes. Zero is the default of every field but `size`.
 */
typedef struct wsm5_options {
  /**
   * The size of this struct.
   */
  size_t size;
  /**
   * One of `WSM5_EDITION_...`.
   */
  int edition;
  /**
   * 1 for the variant of wrf4's fall that conserves water.
   */
  int conserve;
  /**
   * One of `WSM5_BACKEND_...`.
   */
  int backend;
  /**
   * One of `WSM5_SIMD_...`.
   */
  int simd;
  /**
   * Threads that compute, or that copy to and from the GPU. 0 and 1 mean the caller's own.
   */
  int threads;
  /**
   * Which GPU, taken modulo the number of them: pass the rank within the node.
   */
  int device;
  /**
   * The process's rank, for the names of captured files.
   */
  int rank;
  /**
   * Where the handle's lines go; null for standard error.
   */
  wsm5_logger logger;
  /**
   * Passed to `logger`.
   */
  void *logger_context;
  /**
   * One of `WSM5_SCHEME_...`.
   */
  int scheme;
  /**
   * The parameters to change, as in "xncr=1e8,n0r=2e7", or null. Those that the scheme lacks are ignored.
   */
  const char *parameters;
} wsm5_options;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Why the calling thread's latest failed call failed; empty if none has. Never null.
 * The text lasts until the thread's next failure.
 */
const char *wsm5_last_error(void);

/**
 * Fills `constants` with WRF's values.
 *
 * # Safety
 * `size` is `sizeof *constants`.
 */
int wsm5_constants_init(struct wsm5_constants *constants, size_t size);

/**
 * Enqueues the step of a tile in device memory on a CUDA `stream` (null for the default one), and does
 * not wait. The next `wsm5_synchronize` reports bad columns, whose values are then unspecified.
 *
 * # Safety
 * The arrays and the stream belong to the primary context of the handle's device. The arrays last until
 * the stream has done the step. The tile itself, its lists of rates and parameters and its constants are in host memory,
 * and are not needed after the call.
 */
int wsm5_step_device_f32(const struct wsm5_handle *handle,
                         const struct wsm5_tile_f32 *tile,
                         double dt,
                         void *stream);

/**
 * `wsm5_step_device_f32` in double precision.
 *
 * # Safety
 * As for `wsm5_step_device_f32`.
 */
int wsm5_step_device_f64(const struct wsm5_handle *handle, const struct wsm5_tile_f64 *tile, double dt, void *stream);

/**
 * Waits for `stream`, and reports the bad columns that steps in device memory have met since the last report.
 * Those of a CUDA graph that was replayed are reported by the next wait for any stream.
 *
 * # Safety
 * `stream` is null or belongs to the primary context of the handle's device.
 */
int wsm5_synchronize(const struct wsm5_handle *handle, void *stream);

/**
 * Lends a long-lived host array for pinning, so that the GPU can copy it directly. Where no GPU is used,
 * this does nothing.
 *
 * # Safety
 * The memory stays allocated until `wsm5_unpin` or `wsm5_destroy`.
 */
int wsm5_pin(const struct wsm5_handle *handle, const void *array, size_t bytes);

/**
 * Takes back an array that was lent to `wsm5_pin`. Any other is ignored.
 *
 * # Safety
 * No step is using the array.
 */
int wsm5_unpin(const struct wsm5_handle *handle, const void *array);

/**
 * The version of this library, such as "0.2.0".
 */
const char *wsm5_version(void);

/**
 * Makes a handle, or sets `*handle` to null and fails. It ignores the environment and logs only warnings.
 *
 * # Safety
 * `options` is valid, or null for the defaults. Its logger works until the handle is destroyed.
 */
int wsm5_create(struct wsm5_handle **handle, const struct wsm5_options *options);

/**
 * As `wsm5_create`, but obeys every `WSM5_...` environment variable. Those that are set override `options`.
 *
 * # Safety
 * As for `wsm5_create`.
 */
int wsm5_create_from_env(struct wsm5_handle **handle, const struct wsm5_options *options);

/**
 * Frees a handle. Null is ignored. A process may also exit without this.
 *
 * # Safety
 * No call is using the handle, and none will.
 */
void wsm5_destroy(struct wsm5_handle *handle);

/**
 * Advances a tile in host memory by `dt` seconds. An empty tile is no error.
 *
 * # Safety
 * The arrays are as large as the bounds say, and nothing else uses the tile's part of them meanwhile.
 */
int wsm5_step_f32(const struct wsm5_handle *handle, const struct wsm5_tile_f32 *tile, double dt);

/**
 * `wsm5_step_f32` in double precision.
 *
 * # Safety
 * As for `wsm5_step_f32`.
 */
int wsm5_step_f64(const struct wsm5_handle *handle, const struct wsm5_tile_f64 *tile, double dt);

/**
 * 1 if the host should stop after a failed call. 0 if the handle was made under `WSM5_ON_ERROR=warn`:
 * it then logs its first few errors itself, and the user wants the run to go on.
 *
 * # Safety
 * `handle` is alive or null.
 */
int wsm5_stops_on_error(const struct wsm5_handle *handle);

/**
 * Those of a handle's parameters that differ from the defaults, as in "xncr=1e8,n0r=2e7". The option
 * `parameters` takes the same text. Never null; it lasts as long as the handle.
 *
 * # Safety
 * `handle` is alive or null.
 */
const char *wsm5_parameters(const struct wsm5_handle *handle);

/**
 * Reads the `WSM5_...` variables and logs one line. Calling it is optional. `myproc` is the rank, and
 * `mydevice` the rank within the node, which is taken modulo the number of GPUs. `nproc` is not used.
 *
 * # Safety
 * The pointers are valid.
 */
int wsm5_gpu_init_(const int *myproc, const int *nproc, const int *mydevice);

/**
 * Gives the most levels that a column may have.
 *
 * # Safety
 * The pointer is valid.
 */
int get_wsm5_gpu_levels_(int *levels);

/**
 * Advances `ips:ipe, kps:kpe, jps:jpe` by `delt` seconds, with the arguments of WRF 3.0. `snow` and
 * `snowncv` may be null, and the domain's bounds are not used. Unless `WSM5_ON_ERROR=warn`, an error
 * ends the process.
 *
 * # Safety
 * As for `wsm5_step_f32`.
 */
int wsm5_host_(float *th,
               const float *pii,
               float *q,
               float *qc,
               float *qi,
               float *qr,
               float *qs,
               const float *den,
               const float *p,
               const float *delz,
               const float *delt,
               float *rain,
               float *rainncv,
               float *sr,
               float *snow,
               float *snowncv,
               const int *ids,
               const int *ide,
               const int *jds,
               const int *jde,
               const int *kds,
               const int *kde,
               const int *ims,
               const int *ime,
               const int *jms,
               const int *jme,
               const int *kms,
               const int *kme,
               const int *ips,
               const int *ipe,
               const int *jps,
               const int *jpe,
               const int *kps,
               const int *kpe);

/**
 * `wsm5_host_` for WSM6. `graupel` and `graupelncv` may be null too.
 *
 * # Safety
 * As for `wsm5_step_f32`.
 */
int wsm6_host_(float *th,
               const float *pii,
               float *q,
               float *qc,
               float *qi,
               float *qr,
               float *qs,
               float *qg,
               const float *den,
               const float *p,
               const float *delz,
               const float *delt,
               float *rain,
               float *rainncv,
               float *sr,
               float *snow,
               float *snowncv,
               float *graupel,
               float *graupelncv,
               const int *ids,
               const int *ide,
               const int *jds,
               const int *jde,
               const int *kds,
               const int *kde,
               const int *ims,
               const int *ime,
               const int *jms,
               const int *jme,
               const int *kms,
               const int *kme,
               const int *ips,
               const int *ipe,
               const int *jps,
               const int *jpe,
               const int *kps,
               const int *kpe);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WSM5_H */
