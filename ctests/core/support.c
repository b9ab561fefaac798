#include "core.h"

#include <fcntl.h>

pmix_info_t required(pmix_info_t info)
{
    info.flags = PMIX_INFO_REQD;
    return info;
}

infos_t copy_of(const pmix_info_t *info, size_t n)
{
    infos_t copy = {calloc(n + 1, sizeof *info), n};
    for (size_t i = 0; i < n; i++) OK(PMIx_Info_xfer(&copy.at[i], (pmix_info_t *) &info[i]));
    return copy;
}

bool in_list(const char *comma_list, const char *entry)
{
    return strstr(formatted(",%s,", comma_list), formatted(",%s,", entry));
}

void put_text(pmix_scope_t scope, const char *key, const char *value)
{
    OK(PMIx_Put(scope, key, &(pmix_value_t){PMIX_STRING, .data.string = (char *) value}));
}

void exchange(void)
{
    OK(PMIx_Commit());
    OK(PMIx_Fence(NULL, 0, ARGS(WITH(yes(PMIX_COLLECT_DATA)))));
}

pmix_status_t try_get(pmix_proc_t owner, const char *key, infos_t directives, pmix_value_t **value)
{
    doing = key ? key : "getting every key";
    return PMIx_Get(&owner, key, ARGS(directives), value);
}

static pmix_value_t *must_get(pmix_proc_t owner, const char *key, infos_t directives)
{
    pmix_value_t *value;
    pmix_status_t status = try_get(owner, key, directives, &value);
    CHECK(status == PMIX_SUCCESS, "%s of %s:%d: got %d", key, owner.nspace, (int) owner.rank, status);
    return value;
}

void check_text(pmix_proc_t owner, const char *key, infos_t directives, const char *want)
{
    pmix_value_t *value = must_get(owner, key, directives);
    CHECK(is_text(value, want), "%s of rank %d is %.100s, want %.100s", key, (int) owner.rank, PMIx_Value_string(value), want);
    PMIx_Value_free(value, 1);
}

void check_number(pmix_proc_t owner, const char *key, infos_t directives, long want)
{
    pmix_value_t *value = must_get(owner, key, directives);
    bool is_wide = value->type == PMIX_UINT32 || value->type == PMIX_PROC_RANK;
    long got = value->type == PMIX_UINT16 ? value->data.uint16 : is_wide ? (long) value->data.uint32 : -1;
    CHECK(got == want, "%s of rank %d is %s, want %ld", key, (int) owner.rank, PMIx_Value_string(value), want);
    PMIx_Value_free(value, 1);
}

void check_miss(pmix_proc_t owner, const char *key, infos_t directives, pmix_status_t want)
{
    pmix_value_t *value = NULL;
    pmix_status_t status = try_get(owner, key, directives, &value);
    CHECK(status == want && !value, "%s of %s:%d: got %d, want %d", key, owner.nspace, (int) owner.rank, status, want);
}

void replied(pmix_status_t status, pmix_info_t *info, size_t n, void *data, pmix_release_cbfunc_t release, void *release_data)
{
    struct reply *reply = data;
    reply->infos = copy_of(info, n);
    if (release) release(release_data);
    op_done(status, &reply->op);
}

pmix_query_t query_of(const char *keys, infos_t qualifiers)
{
    char **list = calloc(strlen(keys) + 1, sizeof *list), *rest = strdup(keys);
    for (size_t n = 0; rest; n++) list[n] = strsep(&rest, ",");
    return (pmix_query_t){list, qualifiers.n ? concat(qualifiers, PLAIN).at : NULL, qualifiers.n};
}

pmix_status_t ask(const char *keys, infos_t qualifiers, infos_t *results)
{
    pmix_query_t query = query_of(keys, qualifiers);
    doing = keys;
    return PMIx_Query_info(&query, 1, &results->at, &results->n);
}

const char *ask_text(const char *key, infos_t qualifiers)
{
    infos_t results;
    pmix_status_t status = ask(key, qualifiers, &results);
    CHECK(status == PMIX_SUCCESS && results.n == 1 && results.at->value.type == PMIX_STRING,
          "the query %s gave status %d and %zu results", key, status, results.n);
    return results.at->value.data.string;
}

void capture_log(void)
{
    unsetenv("PMIX_LOG");
    int file = open(formatted("%s/log", scratch), O_WRONLY | O_CREAT | O_APPEND, 0666);
    CHECK(file >= 0 && dup2(file, STDERR_FILENO) == STDERR_FILENO, "cannot redirect standard error");
}

char *captured_log(void)
{
    enum { MOST = 1 << 20 };
    static char text[MOST];
    int file = open(formatted("%s/log", scratch), O_RDONLY);
    ssize_t length = read(file, text, MOST - 1);
    CHECK(length >= 0 && close(file) == 0, "cannot read the log");
    text[length] = '\0';
    return text;
}

unsigned count_of(const char *text, const char *part)
{
    unsigned count = 0;
    while ((text = strstr(text, part))) count++, text++;
    return count;
}
