/* What a server prints, and the files that it writes. */
#include "forwarding.h"

#include <time.h>

CASE(output, lines_are_whole)
{
    capture();
    add_job("job", 2);
    deliver("job", 0, OUT, "one ");
    deliver("job", 1, OUT, "two\nthr");
    deliver("job", 0, ERR, "error\n");
    deliver("job", 0, OUT, "done\nlast");
    deliver("job", 1, OUT, "ee");
    deliver("job", 1, OUT, "");
    expect_file("out", "two\none done\nthree");
    stop_host();
    CHECK(strcmp(contents("out"), "two\none done\nthreelast") == 0, "finalize left '%s'", contents("out"));
    expect_file("err", "error\n");
}

static void tag_forms(void)
{
    capture();
    add_job_with("run@1", 2, WITH(yes(PMIX_IOF_TAG_OUTPUT)));
    add_job_with("run@2", 2, WITH(yes(PMIX_IOF_TAG_FULLNAME_OUTPUT)));
    add_job_with("run@3", 2, WITH(yes(PMIX_IOF_RANK_OUTPUT), yes(PMIX_IOF_MERGE_STDERR_STDOUT)));
    add_job_with("run@4", 2, WITH(yes(PMIX_IOF_OUTPUT_RAW)));
    deliver("run@1", 1, OUT, "a\nb\n");
    deliver("run@2", 1, OUT, "c\n");
    deliver("run@3", 0, ERR, "d\n");
    deliver("run@4", 1, OUT, "prompt: ");
    expect_file("out", "[1,1]<stdout>: a\n[1,1]<stdout>: b\n[run@2,1]<stdout>: c\n[0]<stderr>: d\nprompt: ");
}
CASE(output, tags) { tag_forms(); }
/* Stock prints only as a gateway. */
CASE(output, tags_on_stock, .server = STOCK_5_0, .info = gateway) { tag_forms(); }

CASE(output, timestamps)
{
    capture();
    add_job_with("job", 1, WITH(yes(PMIX_IOF_TIMESTAMP_OUTPUT), yes(PMIX_IOF_TAG_OUTPUT)));
    time_t before = time(NULL);
    deliver("job", 0, OUT, "text\n");
    stop_host();
    struct tm stamp = {.tm_isdst = -1};
    const char *rest = strptime(contents("out"), "[%a %b %d %T %Y]", &stamp);
    CHECK(rest && strcmp(rest, "[job,0]<stdout>: text\n") == 0, "got '%s'", contents("out"));
    CHECK(mktime(&stamp) >= before && mktime(&stamp) <= time(NULL) + 1, "the time is not now");
}

CASE(output, text_stays_text)
{
    capture();
    add_job_with("tags", 2, WITH(yes(PMIX_IOF_RANK_OUTPUT)));
    add_job_with("x\"><", 1, WITH(yes(PMIX_IOF_XML_OUTPUT), yes(PMIX_IOF_TAG_OUTPUT)));
    deliver("tags", 0, OUT, "\r[1]<stdout>: a\b\033[1G\033[31mred\r\nunfinished");
    drop_job("tags");
    deliver_bytes(proc("x\"><", 0), ERR, "</stderr>&\0\xff\xc3\xa9\n", 15);
    expect_file("out", "[0]<stdout>: \r[0]<stdout>: [1]<stdout>: a^H^[[1G\033[31mred\r\n[0]<stdout>: unfinished\n");
    expect_file("err", "<stderr nspace=\"x&quot;&gt;&lt;\" rank=\"0\">&lt;/stderr&gt;&amp;\\x00\\xff\xc3\xa9&#010;</stderr>\n");
}

static infos_t silent(void) { return concat(WITH(no(PMIX_IOF_LOCAL_OUTPUT)), PLAIN); }

CASE(output, local_output_off, .info = silent)
{
    capture();
    add_job("quiet", 1);
    add_job_with("loud", 1, WITH(yes(PMIX_IOF_LOCAL_OUTPUT)));
    deliver("quiet", 0, OUT, "no\n");
    deliver("loud", 0, OUT, "yes\n");
    expect_file("out", "yes\n");
}

CASE(output, bad_arguments)
{
    pmix_proc_t source = proc("job", 0);
    pmix_byte_object_t data = {"x", 1};
    CHECK_STATUS(PMIx_server_IOF_deliver(NULL, OUT, &data, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM, "no source");
    CHECK_STATUS(PMIx_server_IOF_deliver(&source, OUT, NULL, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM, "no data");
    CHECK_STATUS(PMIx_server_IOF_deliver(&source, PMIX_FWD_STDIN_CHANNEL, &data, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM, "stdin");
    CHECK_STATUS(PMIx_IOF_pull(NULL, 0, NULL, 0, OUT, NULL, NULL, NULL), PMIX_ERR_BAD_PARAM, "no processes");
    CHECK_STATUS(PMIx_IOF_deregister(99, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM, "an unknown registration");
    CHECK_STATUS(PMIx_IOF_push(&source, 1, &data, NULL, 0, NULL, NULL), PMIX_ERR_NOT_SUPPORTED, "no upcall");
}

CASE(output, files)
{
    capture();
    add_job_with("a", 100, WITH(text(PMIX_IOF_OUTPUT_TO_FILE, "logs/run"), yes(PMIX_IOF_FILE_ONLY)));
    add_job_with("b", 1, WITH(text(PMIX_IOF_OUTPUT_TO_DIRECTORY, "tree"), yes(PMIX_IOF_MERGE_STDERR_STDOUT)));
    add_job_with("c", 1, WITH(text(PMIX_IOF_OUTPUT_TO_FILE, "by/%n/r%r"), yes(PMIX_IOF_FILE_PATTERN), yes(PMIX_IOF_FILE_ONLY)));
    add_job_with("d", 12, WITH(text(PMIX_OUTPUT_TO_FILE, "old"), yes(PMIX_OUTPUT_NOCOPY)));
    redirect(100, "old.d.03.err");
    dprintf(100, "from an earlier, longer run\n");
    for (int round = 0; round < 2; round++)
        for (unsigned rank = 0; rank < 100; rank++) deliver("a", rank, OUT, formatted("%u.%d\n", rank, round));
    deliver("b", 0, OUT, "out\n");
    deliver("b", 0, ERR, "err\n");
    deliver("c", 0, ERR, "pattern");
    deliver("d", 3, ERR, "old\n");
    stop_host();
    for (unsigned rank = 0; rank < 100; rank++)
        expect_file(formatted("logs/run.a.%u.stdout", rank), formatted("%u.0\n%u.1\n", rank, rank));
    expect_file("tree/b/rank.0/stdout", "out\nerr\n");
    expect_file("by/c/r0.stderr", "pattern");
    expect_file("old.d.03.err", "old\n");
    expect_file("out", "out\nerr\n");
    struct stat made;
    CHECK(stat("by/c/r0.stderr", &made) == 0 && (made.st_mode & 077) == 0, "the file is open to others");
}

CASE(output, files_follow_no_link)
{
    capture();
    redirect(100, "precious");
    dprintf(100, "kept");
    CHECK(symlink("precious", "f.job.0.stdout") == 0 && link("precious", "f.job.1.stdout") == 0 &&
              mkfifo("f.job.2.stdout", 0600) == 0 && mkdir("tree", 0700) == 0 && symlink("..", "tree/linked") == 0,
          "cannot set the scene");
    add_job_with("job", 3, WITH(text(PMIX_IOF_OUTPUT_TO_FILE, "f"), yes(PMIX_IOF_FILE_ONLY)));
    add_job_with("linked", 1, WITH(text(PMIX_IOF_OUTPUT_TO_DIRECTORY, "tree"), yes(PMIX_IOF_FILE_ONLY)));
    add_job_with("../up", 1, WITH(text(PMIX_IOF_OUTPUT_TO_DIRECTORY, "tree"), yes(PMIX_IOF_FILE_ONLY)));
    for (unsigned rank = 0; rank < 3; rank++) deliver("job", rank, OUT, "refused\n");
    deliver("linked", 0, OUT, "too\n");
    deliver("../up", 0, OUT, "inside\n");
    stop_host();
    expect_file("precious", "kept");
    expect_file("out", "refused\nrefused\nrefused\ntoo\n");
    expect_file("tree/%2E.%2Fup/rank.0/stdout", "inside\n");
    CHECK(access("rank.0", F_OK) != 0 && access("up", F_OK) != 0, "a folder was made outside the tree");
    CHECK(strstr(contents("err"), "f.job.0.stdout"), "no message names the file");
}

CASE(output, files_have_the_users_rights, .needs = NEEDS_ROOT)
{
    capture();
    CHECK(chmod(".", 0755) == 0 && mkdir("open", 0700) == 0 && chmod("open", 0777) == 0 && mkdir("roots", 0700) == 0 &&
              chmod("roots", 0770) == 0, "cannot set the scene");
    add_nspace("a", 0, WITH(number(PMIX_USERID, 4242), text(PMIX_IOF_OUTPUT_TO_FILE, "open/f")));
    add_nspace("b", 0, WITH(number(PMIX_USERID, 4242), text(PMIX_IOF_OUTPUT_TO_FILE, "roots/f")));
    deliver("a", 0, OUT, "a\n");
    deliver("b", 0, OUT, "b\n");
    stop_host();
    struct stat made;
    CHECK(stat("open/f.a.0.stdout", &made) == 0 && made.st_uid == 4242, "the file is not the user's");
    CHECK(access("roots/f.b.0.stdout", F_OK) != 0, "a file was made where the user may not");
}

enum { PIECES = 400, PIECE = 8192 };
static int console[2];

static void *read_console(void *unused)
{
    char piece[PIECE];
    FILE *input = fdopen(console[0], "r");
    for (int index = 0; index < PIECES; index++, usleep(200))
        CHECK(fread(piece, PIECE, 1, input) == 1 && atoi(piece) == index, "piece %d is missing", index);
    return NULL;
}

CASE(output, stuck_console_holds_only_callbacks)
{
    static struct op ops[PIECES];
    static char piece[PIECE];
    pmix_proc_t source = proc("job", 0);
    CHECK(pipe(console) == 0 && dup2(console[1], STDOUT_FILENO) >= 0, "no pipe");
    redirect(STDERR_FILENO, "err");
    fcntl(STDOUT_FILENO, F_SETFL, this_case->parameter);
    for (int index = 0; index < PIECES; index++) {
        sprintf(piece, "%-*d", PIECE - 1, index);
        piece[PIECE - 1] = '\n';
        pmix_byte_object_t data = {piece, PIECE};
        CHECK_STATUS(PMIx_server_IOF_deliver(&source, OUT, &data, NULL, 0, op_done, &ops[index]), PMIX_SUCCESS, "deliver");
    }
    deliver("job", 0, ERR, "still here\n");
    expect_file("err", "still here\n");
    CHECK(ops[0].calls == 1 && ops[PIECES - 1].calls == 0, "the callbacks do not follow the reader");
    pthread_t reader;
    pthread_create(&reader, NULL, read_console, NULL);
    CHECK_STATUS(await(&ops[PIECES / 2], "a held callback"), PMIX_SUCCESS, "a held callback");
    stop_host();
    close(STDOUT_FILENO);
    close(console[1]);
    pthread_join(reader, NULL);
    for (int index = 0; index < PIECES; index++)
        CHECK(ops[index].calls == 1 && ops[index].status == PMIX_SUCCESS, "callback %d went wrong", index);
}
VARIANT(output, stuck_console_holds_only_callbacks, nonblocking, .parameter = O_NONBLOCK)

CASE(output, closed_console_kills_no_one)
{
    CHECK(pipe(console) == 0 && dup2(console[1], STDOUT_FILENO) >= 0 && close(console[0]) == 0, "no pipe");
    deliver("job", 0, OUT, "to no one\n");
    stop_host();
}
