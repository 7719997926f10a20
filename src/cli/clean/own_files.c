/* Turns the flags into a request for a data set, and reads it. */
#include "clean/own_files.h"

#include "data/sparse.h"
#include "files/output.h"

#include <inttypes.h>

bool own_files_request(const arguments *given, dataset_request *request)
{
    static const char *const flags[SET_COUNT][2] = {
        {"train", "train-labels"}, {"valid", "valid-labels"}, {"test", "test-labels"}};
    request->ignore = argument(given, "ignore");
    for (int set = 0; set < SET_COUNT; set++) {
        request->sets[set] = (source_request){
            .path = argument(given, flags[set][0]),
            .labels_path = argument(given, flags[set][1]),
            .labels_flag = flags[set][1],
            .label = argument(given, "label"),
            .encoding = argument(given, "encoding"),
            .header = argument(given, "header"),
        };
        if (request->sets[set].labels_path && !request->sets[set].path)
            return accept_unless(format_text("--%s needs --%s FILE", flags[set][1], flags[set][0]));
    }
    for (int i = 0; i < 2 * SET_COUNT; i++)
        if (argument(given, flags[i / 2][i % 2]))
            output_note_input(argument(given, flags[i / 2][i % 2]));
    return true;
}

bool own_files_read(const dataset_request *request, dataset *data)
{
    return is_sparse_file(request->sets->path, request->sets->encoding)
               ? sparse_dataset_read(data, request)
               : dataset_read(data, request);
}

char *own_files_heading(const dataset *data)
{
    const examples *sets = data->sets;
    return format_text("%" PRId64 " training rows, %" PRId64 " for validation, %" PRId64
                       " for testing; %" PRId64 " features, %" PRId32 " classes",
                       sets[TRAIN_SET].count, sets[VALID_SET].count, sets[TEST_SET].count,
                       data->all.width, data->all.classes);
}
