#include "host_fullmatch/protocols/http/inflater.h"

#define ZLIB_CONST
#include <zlib.h>

/* Text read as raw deflate decodes to something for a while, but fails well within this. */
#define PROBATION 1024u

#define MAGIC_LENGTH 2u

/* A gzip trailer, which some servers put after raw deflate. */
#define LONGEST_TRAILER 8u

enum wrapper {
    UNDECIDED,
    RAW,
    ZLIB,
    GZIP
};

struct inflater {
    struct session *session;
    z_stream stream;
    enum wrapper wrapper;
    bool has_output;
    bool has_ended;
    uint64_t taken;
    uint64_t trailing;
    uint8_t first[PROBATION];
};

static void *allocate(void *session, unsigned count, unsigned size)
{
    return session_resize(session, NULL, (size_t)count * size);
}

static void release(void *session, void *memory)
{
    session_free(session, memory);
}

struct inflater *inflater_create(struct session *session)
{
    struct inflater *inflater = session_allocate(session, sizeof(*inflater));

    if (inflater) {
        inflater->session = session;
        inflater->stream = (z_stream){.zalloc = allocate, .zfree = release, .opaque = session};
    }
    return inflater;
}

static void take(struct inflater *inflater, struct bytes *input, uint32_t count)
{
    if (count > 0 && inflater->taken + count <= PROBATION)
        memcpy(inflater->first + inflater->taken, input->data, count);
    inflater->taken += count;
    *input = bytes_after(*input, count);
}

static enum wrapper wrapper_of(const uint8_t *magic)
{
    if (magic[0] == 0x1f && magic[1] == 0x8b)
        return GZIP;
    return (magic[0] & 0x8f) == Z_DEFLATED && (magic[0] << 8 | magic[1]) % 31 == 0 ? ZLIB : RAW;
}

static bool is_doubtful(const struct inflater *inflater)
{
    return inflater->taken <= PROBATION && (inflater->wrapper == RAW || !inflater->has_output);
}

static int decode(struct inflater *inflater, struct bytes input, struct growing *out)
{
    z_stream *stream = &inflater->stream;

    stream->next_in = input.data;
    stream->avail_in = input.length;
    stream->next_out = out->data + out->length;
    stream->avail_out = out->capacity - out->length;
    int result = inflate(stream, Z_NO_FLUSH);
    inflater->has_output |= stream->total_out > 0;
    out->length = out->capacity - stream->avail_out;

    /* One gzip stream may follow another. */
    if (result == Z_STREAM_END && inflater->wrapper == GZIP)
        return inflateReset(stream);
    inflater->has_ended = result == Z_STREAM_END;
    return result == Z_BUF_ERROR || result == Z_STREAM_END ? Z_OK : result;
}

static int begin(struct inflater *inflater, struct growing *out)
{
    static const int window_bits[] = {
        [RAW] = -MAX_WBITS, [ZLIB] = MAX_WBITS, [GZIP] = MAX_WBITS + 16};

    inflater->wrapper = wrapper_of(inflater->first);
    int result = inflateInit2(&inflater->stream, window_bits[inflater->wrapper]);
    if (result != Z_OK)
        return result;
    /* Clients use the data before they could notice a wrong checksum. */
    inflateValidate(&inflater->stream, 0);
    return decode(inflater, (struct bytes){inflater->first, MAGIC_LENGTH}, out);
}

enum inflation inflater_run(struct inflater *inflater, struct bytes *input, struct growing *out)
{
    int result = Z_OK;

    if (inflater->wrapper == UNDECIDED) {
        take(inflater, input, text_first(*input, MAGIC_LENGTH - inflater->taken).length);
        if (inflater->taken < MAGIC_LENGTH)
            return INFLATION_GOING;
        result = begin(inflater, out);
    }
    while (result == Z_OK && !inflater->has_ended && out->length < out->capacity) {
        result = decode(inflater, *input, out);
        take(inflater, input, input->length - inflater->stream.avail_in);
        if (input->length == 0)
            break;
    }
    if (inflater->has_ended) {
        if (inflater->trailing + input->length > LONGEST_TRAILER) {
            result = Z_DATA_ERROR;
        } else {
            inflater->trailing += input->length;
            take(inflater, input, input->length);
        }
    }
    if (result == Z_OK)
        return INFLATION_GOING;
    return is_doubtful(inflater) ? INFLATION_MISTAKEN : INFLATION_OVER;
}

bool inflater_was_mistaken(const struct inflater *inflater)
{
    bool is_cut_short = !inflater->has_ended && inflater->wrapper != GZIP;

    return is_doubtful(inflater) && (is_cut_short || inflater->trailing > 0);
}

struct bytes inflater_input(const struct inflater *inflater)
{
    return (struct bytes){inflater->first, inflater->taken};
}

void inflater_free(struct inflater *inflater)
{
    if (!inflater)
        return;
    if (inflater->wrapper != UNDECIDED)
        inflateEnd(&inflater->stream);
    session_free(inflater->session, inflater);
}
