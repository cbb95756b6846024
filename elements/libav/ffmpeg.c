//go:build cgo

#include "ffmpeg.h"

static _Thread_local WeftLoggedError logged;

WeftLoggedError *weft_logged_error(void) { return &logged; }

static void keep_first_error(void *source, int level, const char *format, va_list arguments) {
	// H.264 makes up for frames that are missing, and tells only those who debug it.
	int matters = level <= AV_LOG_ERROR || strncmp(format, "Frame num gap", 13) == 0;
	if (!matters || logged.text[0])
		return;
	vsnprintf(logged.text, sizeof logged.text, format, arguments);
	logged.by_demuxer = source && *(const AVClass **)source == avformat_get_class();
}

void weft_capture_log(void) { av_log_set_callback(keep_first_error); }

static int refuse(AVFormatContext *context, AVIOContext **io, const char *url, int flags, AVDictionary **options) {
	return AVERROR(EPERM);
}

// Most demuxers open what a file refers to through io_open; the rest obey the list of protocols.
void weft_forbid_opening(AVFormatContext *context) {
	context->io_open = refuse;
	context->protocol_whitelist = av_strdup("none");
}

const uint8_t *weft_side_data(const AVStream *stream, enum AVPacketSideDataType type) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
	const AVCodecParameters *codec = stream->codecpar;
	const AVPacketSideData *found = av_packet_side_data_get(codec->coded_side_data, codec->nb_coded_side_data, type);
	return found ? found->data : NULL;
#else
	return av_stream_get_side_data(stream, type, NULL);
#endif
}

int weft_is_interlaced(const AVFrame *frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
	return frame->flags & AV_FRAME_FLAG_INTERLACED;
#else
	return frame->interlaced_frame;
#endif
}

int weft_is_top_field_first(const AVFrame *frame) {
#ifdef AV_FRAME_FLAG_TOP_FIELD_FIRST
	return frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
	return frame->top_field_first;
#endif
}

// Go cannot read size, which is a bit field.
int64_t weft_entry_end(const AVIndexEntry *entry) { return av_sat_add64(entry->pos, entry->size); }
