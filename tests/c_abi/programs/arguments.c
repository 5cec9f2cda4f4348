/* Bad arguments and bad values, through wsm5_host_ and through a handle. It runs under WSM5_ON_ERROR=warn. */
#include "domain.h"

#include <limits.h>
#include <math.h>

static const char *const NAMES[] = {"th", "q", "qc", "qi", "qr", "qs", GRAUPEL_ONLY("qg") "pii", "den", "p", "delz",
                                    "rain", "snow", GRAUPEL_ONLY("graupel") "rainncv", "snowncv",
                                    GRAUPEL_ONLY("graupelncv") "sr"};
static domain d, input, expected;
static wsm5_handle *handle;

#define SAYS(words) CHECK(strstr(wsm5_last_error(), words))
#define FAILS(call, words) (CHECK((call) == WSM5_ERROR_ARGUMENT), SAYS(words), CHECK(matches(&d, &input)))

/* Makes `change` to a copy `x` of the domain's description, which both entries must then refuse. */
#define REFUSED(change, words) \
    do { \
        domain x = d; \
        change; \
        FAILS(step_original(&x), words); \
        FAILS(step_handle(handle, &x), words); \
    } while (0)

/* The same for a tile `t`. */
#define TILE_REFUSED(change, words) \
    do { \
        wsm5_tile_f32 t = tile_of(&d); \
        change; \
        FAILS(wsm5_step_f32(handle, &t, d.dt), words); \
    } while (0)

/* Arrays of these sizes that end the process if they are touched. */
static domain untouchable(int width, int levels, int rows) {
    domain x = {{1, width, 1, rows, 1, levels, 1, width, 1, rows, 1, levels}, 10, {0}};
    for (int f = 0; f < FIELDS; f++) x.field[f] = reserve(bytes(&x, f), PROT_NONE);
    return x;
}

static void bad_arguments(void) {
    char words[64];
    for (int f = 0; f < FIELDS; f++) {
        sprintf(words, "%s is null", NAMES[f]);
        if (!is_optional(f)) REFUSED(x.field[f] = NULL, words);
        REFUSED(x.field[f] = (float *)((char *)x.field[f] + 2), "not aligned");
        for (int other = 0; other < FIELDS; other++)
            if (other != f && (f < PII || f >= RAIN)) REFUSED(x.field[f] = d.field[other], "overlaps");
    }
    REFUSED(x.field[QC] = at(&d, Q, d.b.ite, d.b.kte, d.b.jte), "overlaps");

    REFUSED(x.b.its--, "i = -4:");
    REFUSED(x.b.ite++, "outside memory");
    REFUSED(x.b.jts--, "j = 9:");
    REFUSED(x.b.jte++, "outside memory");
    REFUSED(x.b.kts--, "k = 0:");
    REFUSED(x.b.kte++, "outside memory");
    REFUSED((x.b.ims = x.b.jms = x.b.kms = INT_MIN, x.b.ime = x.b.jme = x.b.kme = INT_MAX), "overflows");
    REFUSED((x.b.ime = x.b.jme = 1 << 30), "overflows");
    REFUSED(x.field[TH] = (float *)-64, "end of memory");

    const float steps[] = {-1, 86401, NAN, INFINITY};
    for (int n = 0; n < 4; n++) REFUSED(x.dt = steps[n], "delt");
    int levels;
    CHECK(get_wsm5_gpu_levels_(&levels) == WSM5_OK);
    REFUSED(x = untouchable(4, levels + 1, 2), "levels");
    REFUSED(x.b.kte = x.b.kts, "2 levels");
    REFUSED(x = untouchable(1 << 16, 2, 1 << 15), "columns");
    FAILS(get_wsm5_gpu_levels_(NULL), "levels is null");
    FAILS(wsm5_gpu_init_(NULL, NULL, NULL), "myproc is null");
}

static void bad_tiles(void) {
    float *spare = malloc(bytes(&d, TH));
    wsm5_rate_f32 unknown = {"phmlt", spare}, nameless = {NULL, spare}, nowhere = {"praut", NULL};
    wsm5_rate_f32 twice[] = {{"praut", spare}, {"PRAUT", spare}}, shared[] = {{"praut", spare}, {"pcond", spare}};
    wsm5_constants constants;
    TILE_REFUSED(t.size = 0, "size of the tile");
    TILE_REFUSED(t.re_ice = spare, "all of re_cloud");
    TILE_REFUSED(t.refl_10cm = t.qr, "refl_10cm overlaps qr");
    TILE_REFUSED(t.t = spare, "th");
    if (SCHEME == WSM5_SCHEME_WSM5) TILE_REFUSED(t.qg = spare, "qg");
    TILE_REFUSED(t.rate_count = 1, "rates is null");
    TILE_REFUSED((t.rates = twice, t.rate_count = -1), "rate_count");
    TILE_REFUSED((t.rates = &unknown, t.rate_count = 1), "\"phmlt\"; use one of psmlt");
    TILE_REFUSED((t.rates = &nameless, t.rate_count = 1), "name is null");
    TILE_REFUSED((t.rates = &nowhere, t.rate_count = 1), "praut is null");
    TILE_REFUSED((t.rates = twice, t.rate_count = 2), "twice");
    TILE_REFUSED((t.rates = shared, t.rate_count = 2), "pcond overlaps praut");
    CHECK(wsm5_constants_init(&constants, sizeof constants) == WSM5_OK);
    constants.re_cloud_max = constants.re_ice_max = constants.re_snow_max = 0; /* These mean WRF's. */
    wsm5_tile_f32 still = tile_of(&d);
    still.constants = &constants;
    CHECK(wsm5_step_f32(handle, &still, 0) == WSM5_OK);
    TILE_REFUSED((t.constants = &constants, constants.cpd = NAN), "cpd");
    TILE_REFUSED((t.constants = &constants, constants.size = 8), "size of the constants");
    FAILS(wsm5_step_f32(handle, NULL, 1), "tile is null");
    FAILS(step_handle(NULL, &d), "handle is null");
    free(spare);
}

/* In a tile within a halo, one row has the handle's values and the other those of a second handle. */
static void parameters_by_column(void) {
    domain values = load("input.bin"), wanted = load("input.bin"), part = d;
    float *xncr = values.field[RAIN];
    wsm5_parameter_f32 unknown = {"ncr", xncr}, nowhere = {"xncr", NULL}, written = {"xncr", d.field[RAIN]};
    wsm5_parameter_f32 twice[] = {{"xncr", xncr}, {"XNCR", xncr}};
    TILE_REFUSED(t.parameter_count = 1, "parameters is null");
    TILE_REFUSED((t.parameters = twice, t.parameter_count = -1), "parameter_count");
    TILE_REFUSED((t.parameters = &unknown, t.parameter_count = 1), "unknown parameter \"ncr\"; use one of");
    TILE_REFUSED((t.parameters = &nowhere, t.parameter_count = 1), "xncr is null");
    TILE_REFUSED((t.parameters = &written, t.parameter_count = 1), "xncr overlaps rain");
    TILE_REFUSED((t.parameters = twice, t.parameter_count = 2), "twice");

    wsm5_handle *maritime;
    CHECK(!wsm5_create(&maritime, &(wsm5_options){.size = sizeof(wsm5_options), .scheme = SCHEME, .parameters = "xncr=1e7"}));
    CHECK(!strcmp(wsm5_parameters(maritime), "xncr=1e7"));
    part.b.its++, part.b.ite--, part.b.jts = 11, part.b.jte = 12;
    for (int j = 11; j <= 12; j++) {
        domain row = wanted;
        row.b = part.b, row.b.jts = row.b.jte = j;
        CHECK(step_handle(j == 11 ? handle : maritime, &row) == WSM5_OK);
        for (int i = part.b.its; i <= part.b.ite; i++) *at(&values, RAIN, i, 1, j) = j == 11 ? 3e8f : 1e7f;
    }
    wsm5_tile_f32 tile = tile_of(&part);
    tile.parameters = twice, tile.parameter_count = 1;
    CHECK(wsm5_step_f32(handle, &tile, d.dt) == WSM5_OK && matches(&d, &wanted));
    wanted.b.jts = wanted.b.jte = 12, wanted.b.its = part.b.its, wanted.b.ite = part.b.ite;
    CHECK(!matches(&expected, &wanted));
    *at(&values, RAIN, 5, 1, 12) = 300;
    CHECK(wsm5_step_f32(handle, &tile, d.dt) == WSM5_ERROR_BAD_COLUMNS);
    SAYS("1 bad column; first: xncr = 300.0 at (i, k, j) = (5, 1, 12), outside 1e7 to 3e9");
    copy(&d, &input);
    wsm5_destroy(maritime);
    release(&values), release(&wanted);
}

static void bad_options(void) {
    wsm5_handle *made = handle;
    FAILS(wsm5_create(&made, &(wsm5_options){.size = sizeof(wsm5_options), .edition = 7}), "edition is 7");
    CHECK(!made && wsm5_stops_on_error(made) && !*wsm5_parameters(made));
    FAILS(wsm5_create(&made, &(wsm5_options){.size = sizeof(wsm5_options), .threads = INT_MAX}), "threads");
    FAILS(wsm5_create(&made, &(wsm5_options){.size = sizeof(wsm5_options), .scheme = 6}), "scheme is 6");
    FAILS(wsm5_create(&made, &(wsm5_options){.size = sizeof(wsm5_options), .parameters = "nc=1"}), "\"nc\"");
    FAILS(wsm5_create(&made, &(wsm5_options){0}), "size of the options");
    FAILS(wsm5_create(NULL, NULL), "null");

    struct {
        wsm5_options known;
        size_t from_a_later_release;
    } newer = {{.size = sizeof newer}, 1};
    FAILS(wsm5_create(&made, &newer.known), "newer library");
    newer.from_a_later_release = 0;
    CHECK(wsm5_create(&made, &newer.known) == WSM5_OK && wsm5_stops_on_error(made) && !wsm5_stops_on_error(handle));
    wsm5_destroy(made);
    wsm5_destroy(NULL);
}

static void no_errors(void) {
    domain empty[] = {d, d, d, {.b = {.ite = -1}}};
    empty[0].b.ite = d.b.its - 1, empty[1].b.jte = INT_MIN, empty[2].b.kts = d.b.kte + 1;
    for (int n = 0; n < 4; n++) CHECK(step_original(&empty[n]) == WSM5_OK && matches(&d, &input));

    domain still = d;
    still.dt = 0;
    still.field[DELZ] = still.field[DEN]; /* Arrays that are only read may be one. */
    for (int f = RAINNCV; f <= SR; f++) *at(&d, f, 0, 1, 11) = 0.5;
    CHECK(step_original(&still) == WSM5_OK && matches(&d, &input));
}

/* Column (5, 11) keeps its input, and all others get their usual answer. */
static void bad_value(int f, float value) {
    domain column = d, wanted = load("expected.bin");
    column.b.its = column.b.ite = 5, column.b.jts = column.b.jte = 11;
    char words[64];
    for (int original = 0; original <= 1; original++) {
        *at(&d, f, 5, 7, 11) = value;
        for (int output = RAINNCV; output <= SR; output++) *at(&d, output, 5, 7, 11) = 0.25;
        copy(&wanted, &column);
        CHECK((original ? step_original(&d) : step_handle(handle, &d)) == WSM5_ERROR_BAD_COLUMNS);
        sprintf(words, "1 bad column; first: %s = ", NAMES[f]);
        SAYS(words);
        SAYS(f < RAIN ? "(i, k, j) = (5, 7, 11)" : "(i, k, j) = (5, 1, 11)");
        CHECK(matches(&d, &wanted));
        copy(&d, &input);
    }
    release(&wanted);
}

int main(void) {
    d = load("input.bin"), input = load("input.bin"), expected = load("expected.bin");
    handle = handle_from_env();
    bad_arguments();
    bad_tiles();
    parameters_by_column();
    bad_options();
    no_errors();
    for (int f = TH; f < RAINNCV; f++) {
        const float netcdf_fill = 9.96921e36f, impossible = f >= Q && f < PII ? 1.5f : 0;
        const float values[] = {NAN, INFINITY, -INFINITY, netcdf_fill, impossible};
        /* A running total may have any finite value. */
        for (int n = 0; n < (f < RAIN ? 5 : 3); n++) bad_value(f, values[n]);
    }
    CHECK(step_handle(handle, &d) == WSM5_OK && matches(&d, &expected));
    wsm5_destroy(handle);
    return 0;
}
