/* Files, as cases write and inspect them. */
#include "harness.h"

#include <dirent.h>
#include <sys/stat.h>

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s: %m", path);
}

char *try_read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file) return NULL;
    char *text = NULL;
    size_t size = 0;
    bool is_empty = getdelim(&text, &size, 0, file) < 0;
    fclose(file);
    return is_empty ? strdup("") : text;
}

char *read_file(const char *path)
{
    char *text = try_read_file(path);
    CHECK(text, "cannot read %s", path);
    return text;
}

bool is_there(const char *path)
{
    return lstat(path, &(struct stat){0}) == 0;
}

int count_entries(const char *directory)
{
    DIR *listing = opendir(directory);
    CHECK(listing, "cannot list %s: %m", directory);
    int count = -2;
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}
