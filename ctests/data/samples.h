/* One element of every data type. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include "harness.h"

/* What the oracle asks of a sample. */
enum aspect { PACK = 1, UNPACK = 2, IN_VALUE = 4, SIZE = 8, PRINT = 16, COMPARE = 32, EVERYTHING = 63 };
#define HELD (IN_VALUE | SIZE | COMPARE)

struct sample {
    const char *name;
    pmix_data_type_t type;
    const void *element;
    size_t size;
    unsigned stock_differs; /* aspects that docs/differences.md accounts for */
};
extern const struct sample samples[];
extern const size_t sample_count;

bool fits_a_value(pmix_data_type_t type);
const void *as_loaded(const struct sample *sample); /* the argument of PMIx_Value_load */
char *packed_hex(const void *elements, int32_t count, pmix_data_type_t type); /* caller frees */

#define DATA_CASE(name) BARE_CASE(data, name, .leak_free = true)
#define TRUE(condition) CHECK(condition, "line %d: %s", __LINE__, #condition)
#define SAME(a, b) TRUE(strcmp(a, b) == 0)

#endif
