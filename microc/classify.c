#include "microc/classify.h"

#include "microc/pass.h"

typedef const WEIR_MEM struct classifier_automaton *automaton_ptr;

static void report(weir_job_ptr job, const WEIR_MEM struct classifier_match *match)
{
    WEIR_LOCAL struct weir_host *message = job->message;

    if (!message->classifier_id)
        WEIR_COUNT(job, CLASSIFIED);
    message->classifier_id = match->id;
    message->classifier_matches |= match->members;
    message->classifier_classes |= match->classes;
    if (job->flow) {
        job->own->classified.last_id = match->id;
        job->own->classified.classes |= match->sticky_classes;
    }
}

/* Matches that end before `new_from` are history, and are not reported. */
static void run(weir_job_ptr job, automaton_ptr automaton, uint32_t new_from)
{
    const WEIR_MEM struct classifier_image *image = &job->bank->classifiers;
    uint32_t at = job->from;

    job->scan.transitions = image->half + automaton->transitions.first;
    job->scan.first_accepting = automaton->first_accepting;
    while (at != job->to && job->scan.state != automaton->dead) {
        uint32_t length = weir_pass_scan(job, at, 0);
        const WEIR_MEM uint32_t *hit;

        for (hit = job->scratch->hits; *hit; hit++)
            if (!WEIR_BEFORE(at + WEIR_HIT_INDEX(*hit), new_from))
                report(job, image->match + automaton->matches.first +
                                (WEIR_HIT_STATE(*hit) - automaton->first_accepting));
        at += length;
    }
}

static void classify_stream(weir_job_ptr job, automaton_ptr automaton)
{
    WEIR_MEM struct weir_classified *classified = &job->own->classified;

    job->scan.state = classified->state;
    /* A new stream, a gap or other classifiers: only the stored history can give the state. */
    if (classified->stamp != automaton->stamp || classified->at != job->from) {
        job->views = WEIR_VIEW_STREAM;
        job->from = WEIR_HISTORY_FROM(job);
        job->scan.state = job->from == job->own->anchors[0] ? 0 : automaton->elsewhere;
        classified->stamp = automaton->stamp;
    }
    run(job, automaton, job->message->new_from);
    classified->state = job->scan.state;
    classified->at = job->to;
}

void weir_classify(weir_job_ptr job, uint32_t views)
{
    automaton_ptr automaton = job->bank->classifiers.automaton + job->request->rule_set;

    if (!automaton->transitions.count)
        return;
    weir_pass_begin(job, views);
    if (views & WEIR_VIEW_STREAM) {
        classify_stream(job, automaton);
    } else if (views & WEIR_VIEW_LONE) {
        job->scan.state = job->message->facts & WEIR_FACT_HAS_STREAM ? automaton->elsewhere : 0;
        run(job, automaton, job->from);
    }
}
