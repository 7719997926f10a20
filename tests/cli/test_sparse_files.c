/* LIBSVM text and SciPy's matrices give what the same numbers in a table do. */
#include "harness.h"

#include "files/npz.h"
#include "program.h"

#include <stdlib.h>

#define RIDGE                                                                                     \
    "upper x = 0 in [-5, 5]\nlower w[3] = 0\nF = sumsq((B - 0.5) @ w - b)\nf = sumsq(A @ w - a) " \
    "+ exp(x)*sumsq(w)\n"
#define TRAIN "data A = [[1, 0, 2], [0, 0, 0], [0, 3, -1], [4, 1, 0]]\n"
#define LABELS "data a = [1, -1, 1, 2]\n"
#define VALID "data B = [[0, 1, 0], [0, 2, 0]]\ndata b = [0, 0.2]\n"

static double optimum(const char *data)
{
    char *text = format_text("%s" RIDGE, data);
    write_text("a.blp", text);
    free(text);
    json_t *lines = run_for_json("solve a.blp --method rhg");
    const double upper = figure(lines, 0, "F");
    json_decref(lines);
    return upper;
}

/* The second file has neither the first column nor the last, so only the other tells them. */
TEST(libsvm_files_agree_on_their_columns)
{
    static const char *const files[][2] = {
        {"1 1:1 3:2\n-1\n1 2:3 3:-1\n2 1:4 2:1\n", "0 2:1\n0.2 2:2\n"},
        {"1 0:1 2:2\n-1 \n1 1:3 2:-1\n2 0:4 1:1\n", "0 1:1\n0.2 1:2"},
        {"\xEF\xBB\xBF# title\r\n\r\n+1\t3:2\t1:1 # first\r\n-1\r\n1 qid:3  2:3 3:-1e0\r\n2 1:4 "
         "2:1\r\n",
         "0 2:1\n0.2 2:2\n"},
        {"# from \"iris\", scaled\n1 1:1 3:2 # \"to be\n-1 # or not\n1 2:3 3:-1 # to be\"\n2 1:4 "
         "2:1\n",
         "0 2:1 # \"open\n0.2 2:2\n"}};
    const double expected = optimum(TRAIN LABELS VALID);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_text("train", files[i][0]);
        write_text("valid", files[i][1]);
        assert_near(optimum("data B = \"valid\"\ndata b = \"valid:labels\"\n"
                            "data A = \"train\"\ndata a = \"train:labels\"\n"),
                    expected, 1e-9);
    }
    assert_near(optimum(TRAIN LABELS "data B[2, 3] = \"valid\"\ndata b = [0, 0.2]\n"), expected,
                1e-9);
}

static npy_array vector_of(const double *numbers, int64_t count)
{
    return npy_doubles(numbers, 1, &count);
}

static void write_matrix(const char *format, const double *values, npz_member first,
                         npz_member second)
{
    const npz_member members[] = {{"format", npy_text(format)},
                                  {"shape", vector_of((double[]){4, 3}, 2)},
                                  {"data", vector_of(values, 6)},
                                  first,
                                  second};
    size_t size;
    void *bytes = npz_encode(members, COUNT_OF(members), &size);
    write_bytes("train.npz", bytes, size);
    free(bytes);
}

TEST(scipys_three_formats_are_read)
{
    const char *data = "data A = \"train.npz\"\n" LABELS VALID;
    const double expected = optimum(TRAIN LABELS VALID);
    const double by_rows[] = {1, 2, 3, -1, 4, 1};
    const npy_array columns = vector_of((double[]){0, 2, 1, 2, 0, 1}, 6);
    write_matrix("csr", by_rows, (npz_member){"indptr", vector_of((double[]){0, 2, 2, 4, 6}, 5)},
                 (npz_member){"indices", columns});
    assert_near(optimum(data), expected, 1e-9);
    write_matrix("coo", by_rows, (npz_member){"row", vector_of((double[]){0, 0, 2, 2, 3, 3}, 6)},
                 (npz_member){"col", columns});
    assert_near(optimum(data), expected, 1e-9);
    write_matrix("csc", (double[]){1, 4, 3, 1, 2, -1},
                 (npz_member){"indptr", vector_of((double[]){0, 2, 4, 6}, 4)},
                 (npz_member){"indices", vector_of((double[]){0, 3, 2, 3, 0, 2}, 6)});
    assert_near(optimum(data), expected, 1e-9);

    write_matrix("csr", by_rows, (npz_member){"indptr", vector_of((double[]){0, 4, 2, 4, 6}, 5)},
                 (npz_member){"indices", columns});
    assert_refused("solve a.blp", "its indices do not fit");
    write_matrix("dia", by_rows, (npz_member){"offsets", columns}, (npz_member){"more", columns});
    assert_refused("solve a.blp", "save matrix.tocsr()");
}

TEST(cleaning_centres_and_scales_as_for_a_table)
{
    write_text("train.svm", "0 1:3 3:7\n0 1:2 3:9\n1 2:5 3:8\n1 2:4 3:7\n1 1:3 3:8\n0 3:6\n");
    write_text("valid.svm", "0 1:1 3:5\n1 2:6 3:7\n");
    write_text("train.csv", "a,b,c,label\n3,0,7,0\n2,0,9,0\n0,5,8,1\n0,4,7,1\n3,0,8,1\n0,0,6,0\n");
    write_text("valid.csv", "a,b,c,label\n1,0,5,0\n0,6,7,1\n");
    for (int has_batches = 0; has_batches < 2; has_batches++) {
        json_t *lines[2];
        for (int i = 0; i < 2; i++) {
            const char *kind = i ? "svm" : "csv";
            char *line = format_text(
                "clean --train train.%s --valid valid.%s --method bda --iters 5 %s", kind, kind,
                has_batches ? "--method soba --batch 3 --lower-step 0.5" : "");
            lines[i] = run_for_json(line);
            free(line);
        }
        assert_near(figure(lines[1], 0, "F"), figure(lines[0], 0, "F"), 1e-4);
        json_decref(lines[0]);
        json_decref(lines[1]);
    }
    assert_refused("clean --train train.svm --valid valid.csv",
                   "train.svm is sparse and valid.csv is not");
    assert_refused("clean --train train.csv --valid valid.svm", "valid.svm is a sparse matrix");
}

TEST(a_bad_line_is_named)
{
    static const char *const cases[][2] = {{"1 1:1\n\n0 2:x\n", "line 3: \"2:x\" is not an index"},
                                           {"1,2 1:1\n", "line 1: \"1,2\" is not a label"},
                                           {"1 1:1\n0 99999999999:1\n", "past the limit"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("bad.svm", cases[i][0]);
        assert_refused("clean --train bad.svm --valid bad.svm", cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(libsvm_files_agree_on_their_columns),
        scratch_test(scipys_three_formats_are_read),
        scratch_test(cleaning_centres_and_scales_as_for_a_table),
        scratch_test(a_bad_line_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
