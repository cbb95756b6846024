#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/dovi_meta.h>
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_drm.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

// In Go.
int weftRead(void *opaque, uint8_t *buffer, int size);
int64_t weftSeek(void *opaque, int64_t offset, int whence);
int weftGetBuffer(AVCodecContext *context, AVFrame *frame, int flags);
void weftFreeBuffer(void *opaque, uint8_t *data);
enum AVPixelFormat weftGetFormat(AVCodecContext *context, enum AVPixelFormat *formats);

// The start of AVOpenCLDeviceContext, which is the same from FFmpeg 5.1 to 8. Its own header needs OpenCL's.
typedef struct {
	uintptr_t device_id, context;
} WeftOpenCLDevice;

// The first error that FFmpeg has logged on a thread since Go cleared it.
typedef struct {
	char text[200];
	int by_demuxer; // and not by a parser or decoder
} WeftLoggedError;

// In ffmpeg.c.
void weft_capture_log(void);
WeftLoggedError *weft_logged_error(void);
void weft_forbid_opening(AVFormatContext *context);
const uint8_t *weft_side_data(const AVStream *stream, enum AVPacketSideDataType type);
int weft_is_interlaced(const AVFrame *frame);
int weft_is_top_field_first(const AVFrame *frame);
int64_t weft_entry_end(const AVIndexEntry *entry);
