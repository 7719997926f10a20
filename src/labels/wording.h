/* What an audit tells the user. */
#ifndef BILEVEL_LABELS_WORDING_H
#define BILEVEL_LABELS_WORDING_H

#include "core/sentences.h"
#include "labels/judgement.h"

/* The model with the most say, or "none". */
const char *leading_model(const judgement *made);

/* An empty judgement gets only the note on leaks. `table` names the columns, and may be NULL. */
void word_judgement(const judgement *made, const evidence *from, const bl_table *table,
                    sentences *notes, sentences *warnings);

#endif
