/* The cases and roles that are defined. Each folder of cases is a shared object, and a case's processes
 * load only their own, so a function that a stock library lacks affects no other folder. */
#include "internal.h"

#include <dlfcn.h>

struct defined *defined;
size_t ndefined;
static const char *loading;

void define(struct spec spec)
{
    for (struct defined *d = defined; d < defined + ndefined; d++) {
        if (strcmp(d->spec.name, spec.name) != 0 || (spec.start >= START_ROLE && d->area != loading)) continue;
        fprintf(stderr, "%s: %s is defined twice\n", loading, spec.name);
        exit(2);
    }
    if (!spec.seconds) spec.seconds = 8;
    if (!(defined = reallocarray(defined, ndefined + 1, sizeof *defined))) abort();
    defined[ndefined++] = (struct defined){spec, loading};
}

void load_area(const char *path)
{
    if (dlopen(loading = path, RTLD_LAZY)) return;
    fprintf(stderr, "%s\n", dlerror());
    exit(2);
}

const struct spec *find_spec(const char *name)
{
    for (struct defined *d = defined; d < defined + ndefined; d++)
        if (strcmp(d->spec.name, name) == 0) return &d->spec;
    fail("harness: no role named %s in this folder", name);
}
