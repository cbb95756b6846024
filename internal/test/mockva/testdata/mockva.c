// Stands in, by LD_PRELOAD, for the functions of libva and libva-drm that FFmpeg calls to decode.
//
// It cannot decode what it is given. It decodes the test's clips in software beforehand, and then recognises each
// picture by its slices. mockva.go sets the MOCKVA_ variables and says what they mean.

#define _GNU_SOURCE
#include <fcntl.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/intreadwrite.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <va/va_drm.h>

// The report file is mapped, so it is current however the process ends. mockva.go reads the fields in this order.
static struct {
	_Atomic int32_t displays, contexts, pictures, unknown, downloads;
	_Atomic int32_t largest_pool, peak_surfaces, surfaces_left, contexts_left;
} *report;

static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }

static void require(int ok, const char *what) {
	if (ok)
		return;
	fprintf(stderr, "mockva: cannot use %s\n", what);
	_exit(70);
}

// The pictures of all clips, each clip's in decoding order. They do not change once they are loaded.
static struct Picture {
	uint64_t hash;  // of its slices
	AVFrame *frame; // not cropped; NULL if software decoding gave none
} *pictures;
static int picture_count;

// Adds a slice to a hash (FNV-1a). Zeros at the end depend on the container, so they are left out.
static uint64_t hash_slice(uint64_t hash, const uint8_t *data, size_t size) {
	while (size > 0 && data[size - 1] == 0)
		size--;
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ data[i]) * 0x100000001b3;
	return hash;
}

// Hashes the slices of a packet. Its NAL units follow 4-byte lengths, as in MP4, or else start codes.
static uint64_t hash_packet(const AVCodecParameters *codec, const AVPacket *packet) {
	int has_lengths = codec->extradata_size > 0 && codec->extradata[0] == 1;
	const uint8_t *end = packet->data + packet->size;
	const uint8_t *next = has_lengths ? packet->data : memmem(packet->data, packet->size, "\0\0\1", 3);
	uint64_t hash = 0;
	while (next && end - next > 4) {
		const uint8_t *unit = next + (has_lengths ? 4 : 3);
		next = has_lengths ? unit + FFMIN(AV_RB32(next), end - unit) : memmem(unit, end - unit, "\0\0\1", 3);
		int h264_type = unit[0] & 31, hevc_type = unit[0] >> 1;
		int is_slice = codec->codec_id == AV_CODEC_ID_H264 ? h264_type == 1 || h264_type == 5 : hevc_type < 32;
		if (is_slice)
			hash = hash_slice(hash, unit, (next ? next : end) - unit);
	}
	return hash;
}

// Decodes a packet whose timestamp is its index in pictures, or drains the decoder if packet is NULL.
static void decode(AVCodecContext *decoder, const AVPacket *packet) {
	avcodec_send_packet(decoder, packet); // a clip may be damaged on purpose
	AVFrame *frame = av_frame_alloc();
	while (avcodec_receive_frame(decoder, frame) == 0) {
		if (frame->pts >= 0 && frame->pts < picture_count)
			pictures[frame->pts].frame = av_frame_clone(frame);
	}
	av_frame_free(&frame);
}

static void load_clip(const char *path) {
	AVFormatContext *file = NULL;
	require(avformat_open_input(&file, path, NULL, NULL) == 0, path);
	avformat_find_stream_info(file, NULL);
	const AVCodec *codec;
	int stream = av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0);
	require(stream >= 0, path);
	const AVCodecParameters *parameters = file->streams[stream]->codecpar;
	AVCodecContext *decoder = avcodec_alloc_context3(codec);
	avcodec_parameters_to_context(decoder, parameters);
	decoder->apply_cropping = 0;
	require(avcodec_open2(decoder, codec, NULL) == 0, path);

	AVPacket *packet = av_packet_alloc();
	while (av_read_frame(file, packet) == 0) {
		if (packet->stream_index == stream) {
			pictures = reallocarray(pictures, picture_count + 1, sizeof *pictures);
			pictures[picture_count] = (struct Picture){.hash = hash_packet(parameters, packet)};
			packet->pts = picture_count++;
			packet->flags &= ~AV_PKT_FLAG_DISCARD; // the caller may ignore an edit list
			decode(decoder, packet);
		}
		av_packet_unref(packet);
	}
	decode(decoder, NULL);
	av_packet_free(&packet);
	avcodec_free_context(&decoder);
	avformat_close_input(&file);
}

static void *load_clips(void *unused) {
	char *paths = strdup(getenv("MOCKVA_CLIPS")), *rest;
	for (char *path = strtok_r(paths, "\n", &rest); path; path = strtok_r(NULL, "\n", &rest))
		load_clip(path);
	free(paths);
	return NULL;
}

static void start(void) {
	require(getenv("MOCKVA_REPORT") && getenv("MOCKVA_CLIPS"), "an environment without the MOCKVA_ variables");
	int file = open(getenv("MOCKVA_REPORT"), O_RDWR | O_CLOEXEC);
	report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	require(report != MAP_FAILED, "the report file");
	close(file);
	// A caller that collects FFmpeg's log for each thread must not take the loader's messages for its own.
	pthread_t loader;
	require(pthread_create(&loader, NULL, load_clips, NULL) == 0, "a thread");
	pthread_join(loader, NULL);
}

// All that has an ID, which is its index in objects. No ID is used twice, so a use after destruction is refused.
typedef enum { DESTROYED, SURFACE, CONTEXT, BUFFER } Kind;
typedef struct {
	Kind kind;
	int width, height; // of a surface or a context
	struct {
		unsigned fourcc;
		const AVFrame *frame; // what it holds; NULL for garbage
		VAContextID context;  // the last to decode into it
	} surface;
	struct {
		VASurfaceID target;
		uint64_t hash; // of the slices since vaBeginPicture
		int next;      // the index in pictures after the last that it decoded
		int decoded, downloaded;
	} context;
	struct {
		uint8_t *data;
		size_t size;
		VABufferType type;
		VAImage image; // an image has the ID of its buffer
	} buffer;
} Object;
static Object *objects;
static unsigned object_count;
static int live_surfaces, live_contexts;

// LOCKED holds the one lock until the function returns.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void unlock(int *unused) { pthread_mutex_unlock(&lock); }
#define LOCKED __attribute__((cleanup(unlock), unused)) int locked = pthread_mutex_lock(&lock)

static VAGenericID add(Object object) {
	if (object_count % 1024 == 0)
		objects = reallocarray(objects, object_count + 1024, sizeof *objects);
	objects[object_count] = object;
	return object_count++;
}

static Object *find(VAGenericID id, Kind kind) {
	return id < object_count && objects[id].kind == kind ? &objects[id] : NULL;
}

// Tells whether the setting makes a context fail, after it has succeeded so many times.
static int must_fail(const char *name, const Object *context, int successes) {
	int after = setting(name), only_width = setting("MOCKVA_FAILS_ONLY_WIDTH");
	if (after == 0 || (only_width && only_width != context->width))
		return 0;
	return successes >= after;
}

// The display is all zeros, so that the real libva refuses it in any function that is not replaced here.
VADisplay vaGetDisplayDRM(int node) {
	static void *display[128];
	return display;
}

VAStatus vaInitialize(VADisplay display, int *major, int *minor) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start);
	report->displays++;
	*major = VA_MAJOR_VERSION;
	*minor = VA_MINOR_VERSION;
	return VA_STATUS_SUCCESS;
}

VAStatus vaTerminate(VADisplay display) { return VA_STATUS_SUCCESS; }
const char *vaQueryVendorString(VADisplay display) { return "Weft's mock driver"; }
VAMessageCallback vaSetErrorCallback(VADisplay display, VAMessageCallback callback, void *user) { return NULL; }
VAMessageCallback vaSetInfoCallback(VADisplay display, VAMessageCallback callback, void *user) { return NULL; }

int vaMaxNumProfiles(VADisplay display) { return 5; }

VAStatus vaQueryConfigProfiles(VADisplay display, VAProfile *profiles, int *count) {
	profiles[0] = VAProfileH264ConstrainedBaseline;
	profiles[1] = VAProfileH264Main;
	profiles[2] = VAProfileH264High;
	profiles[3] = VAProfileHEVCMain;
	profiles[4] = VAProfileHEVCMain10;
	*count = setting("MOCKVA_NO_HEVC") ? 3 : 5;
	return VA_STATUS_SUCCESS;
}

// The ID of a config is its profile.
VAStatus vaCreateConfig(VADisplay display, VAProfile profile, VAEntrypoint entrypoint, VAConfigAttrib *attributes,
		int count, VAConfigID *id) {
	*id = profile;
	return entrypoint == VAEntrypointVLD ? VA_STATUS_SUCCESS : VA_STATUS_ERROR_UNSUPPORTED_ENTRYPOINT;
}

VAStatus vaDestroyConfig(VADisplay display, VAConfigID id) { return VA_STATUS_SUCCESS; }

static VASurfaceAttrib attribute(VASurfaceAttribType type, int value) {
	return (VASurfaceAttrib){type, VA_SURFACE_ATTRIB_GETTABLE, {VAGenericValueTypeInteger, {.i = value}}};
}

VAStatus vaQuerySurfaceAttributes(VADisplay display, VAConfigID config, VASurfaceAttrib *list, unsigned *count) {
	VASurfaceAttrib all[] = {
		attribute(VASurfaceAttribPixelFormat, config == VAProfileHEVCMain10 ? VA_FOURCC_P010 : VA_FOURCC_NV12),
		attribute(VASurfaceAttribMaxWidth, setting("MOCKVA_MAX_WIDTH")),
		attribute(VASurfaceAttribMaxHeight, 4096),
	};
	if (list)
		memcpy(list, all, sizeof all);
	*count = FF_ARRAY_ELEMS(all);
	return VA_STATUS_SUCCESS;
}

VAStatus vaCreateSurfaces(VADisplay display, unsigned format, unsigned width, unsigned height, VASurfaceID *ids,
		unsigned count, VASurfaceAttrib *attributes, unsigned attribute_count) {
	LOCKED;
	if (width > setting("MOCKVA_MAX_WIDTH"))
		return VA_STATUS_ERROR_RESOLUTION_NOT_SUPPORTED;
	unsigned fourcc = format == VA_RT_FORMAT_YUV420_10 ? VA_FOURCC_P010 : VA_FOURCC_NV12;
	for (unsigned i = 0; i < count; i++)
		ids[i] = add((Object){SURFACE, width, height, .surface = {.fourcc = fourcc, .context = VA_INVALID_ID}});
	live_surfaces += count;
	report->surfaces_left += count;
	report->peak_surfaces = FFMAX(report->peak_surfaces, live_surfaces);
	return VA_STATUS_SUCCESS;
}

VAStatus vaDestroySurfaces(VADisplay display, VASurfaceID *ids, int count) {
	LOCKED;
	for (int i = 0; i < count; i++) {
		if (!find(ids[i], SURFACE))
			return VA_STATUS_ERROR_INVALID_SURFACE;
		objects[ids[i]].kind = DESTROYED;
		live_surfaces--;
		report->surfaces_left--;
	}
	return VA_STATUS_SUCCESS;
}

VAStatus vaCreateContext(VADisplay display, VAConfigID config, int width, int height, int flags, VASurfaceID *pool,
		int pool_size, VAContextID *id) {
	LOCKED;
	int sessions = setting("MOCKVA_SESSIONS");
	if (sessions && live_contexts >= sessions)
		return VA_STATUS_ERROR_ALLOCATION_FAILED;
	*id = add((Object){CONTEXT, width, height, .context.target = VA_INVALID_ID});
	live_contexts++;
	report->contexts++;
	report->contexts_left++;
	report->largest_pool = FFMAX(report->largest_pool, pool_size);
	return VA_STATUS_SUCCESS;
}

VAStatus vaDestroyContext(VADisplay display, VAContextID id) {
	LOCKED;
	if (!find(id, CONTEXT))
		return VA_STATUS_ERROR_INVALID_CONTEXT;
	objects[id].kind = DESTROYED;
	live_contexts--;
	report->contexts_left--;
	return VA_STATUS_SUCCESS;
}

VAStatus vaCreateBuffer(VADisplay display, VAContextID context, VABufferType type, unsigned size, unsigned count,
		void *data, VABufferID *id) {
	LOCKED;
	uint8_t *copy = calloc(count, size);
	if (data)
		memcpy(copy, data, count * size);
	*id = add((Object){BUFFER, .buffer = {copy, count * size, type}});
	return VA_STATUS_SUCCESS;
}

VAStatus vaDestroyBuffer(VADisplay display, VABufferID id) {
	LOCKED;
	if (!find(id, BUFFER))
		return VA_STATUS_ERROR_INVALID_BUFFER;
	objects[id].kind = DESTROYED;
	free(objects[id].buffer.data);
	return VA_STATUS_SUCCESS;
}

VAStatus vaMapBuffer(VADisplay display, VABufferID id, void **data) {
	LOCKED;
	if (!find(id, BUFFER))
		return VA_STATUS_ERROR_INVALID_BUFFER;
	*data = objects[id].buffer.data;
	return VA_STATUS_SUCCESS;
}

// FFmpeg calls this one where libva is 2.21 or later.
VAStatus vaMapBuffer2(VADisplay display, VABufferID id, void **data, uint32_t flags) {
	return vaMapBuffer(display, id, data);
}

VAStatus vaUnmapBuffer(VADisplay display, VABufferID id) { return VA_STATUS_SUCCESS; }

VAStatus vaBeginPicture(VADisplay display, VAContextID id, VASurfaceID target) {
	LOCKED;
	if (!find(id, CONTEXT))
		return VA_STATUS_ERROR_INVALID_CONTEXT;
	if (!find(target, SURFACE))
		return VA_STATUS_ERROR_INVALID_SURFACE;
	objects[id].context.target = target;
	objects[id].context.hash = 0;
	objects[target].surface.frame = NULL;
	objects[target].surface.context = id;
	return VA_STATUS_SUCCESS;
}

VAStatus vaRenderPicture(VADisplay display, VAContextID id, VABufferID *buffers, int count) {
	LOCKED;
	Object *c = find(id, CONTEXT);
	if (!c)
		return VA_STATUS_ERROR_INVALID_CONTEXT;
	for (int i = 0; i < count; i++) {
		const Object *b = find(buffers[i], BUFFER);
		if (!b)
			return VA_STATUS_ERROR_INVALID_BUFFER;
		if (b->buffer.type == VASliceDataBufferType)
			c->context.hash = hash_slice(c->context.hash, b->buffer.data, b->buffer.size);
	}
	return VA_STATUS_SUCCESS;
}

// Returns the index of the picture whose slices a context was given, or -1. Different pictures can have the same
// slices: "nothing has changed" is the same few bytes after a red key frame as after a blue one. So the search starts
// after the context's last picture, and wraps around.
static int recognise(const Object *c) {
	for (int i = 0; i < picture_count; i++) {
		int index = (c->context.next + i) % picture_count;
		const AVFrame *frame = pictures[index].frame;
		int fits = !frame || (frame->width == c->width && frame->height == c->height);
		if (fits && pictures[index].hash == c->context.hash)
			return index;
	}
	return -1;
}

VAStatus vaEndPicture(VADisplay display, VAContextID id) {
	LOCKED;
	Object *c = find(id, CONTEXT);
	if (!c)
		return VA_STATUS_ERROR_INVALID_CONTEXT;
	Object *target = find(c->context.target, SURFACE);
	if (!target)
		return VA_STATUS_ERROR_INVALID_SURFACE;
	if (must_fail("MOCKVA_FAIL_DECODING_AFTER", c, c->context.decoded))
		return VA_STATUS_ERROR_DECODING_ERROR;
	c->context.decoded++;
	report->pictures++;
	int index = recognise(c);
	if (index < 0) {
		report->unknown++;
		return VA_STATUS_SUCCESS;
	}
	c->context.next = index + 1;
	target->surface.frame = pictures[index].frame;
	return VA_STATUS_SUCCESS;
}

VAStatus vaSyncSurface(VADisplay display, VASurfaceID id) {
	static int calls;
	LOCKED;
	int every = setting("MOCKVA_FAIL_SYNCS_EVERY");
	calls++;
	return every > 0 && calls % every == 0 ? VA_STATUS_ERROR_DECODING_ERROR : VA_STATUS_SUCCESS;
}

int vaMaxNumImageFormats(VADisplay display) { return 2; }

VAStatus vaQueryImageFormats(VADisplay display, VAImageFormat *formats, int *count) {
	formats[0] = (VAImageFormat){VA_FOURCC_NV12, VA_LSB_FIRST, 12};
	formats[1] = (VAImageFormat){VA_FOURCC_P010, VA_LSB_FIRST, 24};
	*count = 2;
	return VA_STATUS_SUCCESS;
}

// As with many drivers, a surface cannot be mapped. FFmpeg then copies it with vaGetImage.
VAStatus vaDeriveImage(VADisplay display, VASurfaceID id, VAImage *image) { return VA_STATUS_ERROR_OPERATION_FAILED; }

VAStatus vaCreateImage(VADisplay display, VAImageFormat *format, int width, int height, VAImage *image) {
	LOCKED;
	unsigned pitch = FFALIGN(width, 128) * (format->fourcc == VA_FOURCC_P010 ? 2 : 1), rows = FFALIGN(height, 32);
	unsigned size = pitch * rows * 3 / 2;
	*image = (VAImage){.image_id = object_count, .buf = object_count, .format = *format, .width = width,
		.height = height, .data_size = size, .num_planes = 2, .pitches = {pitch, pitch}, .offsets = {0, pitch * rows}};
	add((Object){BUFFER, .buffer = {malloc(size), size, VAImageBufferType, *image}});
	return VA_STATUS_SUCCESS;
}

VAStatus vaDestroyImage(VADisplay display, VAImageID id) { return vaDestroyBuffer(display, id); }

// Copies the planes Y, U and V into an image, where U and V alternate. P010 keeps its ten bits at the top of sixteen.
static void copy_frame(uint8_t *data, const VAImage *image, const AVFrame *frame) {
	for (int plane = 0; plane < 3; plane++) {
		int step = plane == 0 ? 1 : 2, first = plane == 2 ? 1 : 0;
		int width = FFMIN(image->width, frame->width) / step, height = FFMIN(image->height, frame->height) / step;
		for (int y = 0; y < height; y++) {
			const uint8_t *from = frame->data[plane] + y * frame->linesize[plane];
			uint8_t *to = data + image->offsets[plane == 0 ? 0 : 1] + y * image->pitches[0];
			if (frame->format == AV_PIX_FMT_YUV420P10) {
				for (int x = 0; x < width; x++)
					((uint16_t *)to)[first + x * step] = ((const uint16_t *)from)[x] << 6;
			} else {
				for (int x = 0; x < width; x++)
					to[first + x * step] = from[x];
			}
		}
	}
}

VAStatus vaGetImage(VADisplay display, VASurfaceID id, int x, int y, unsigned width, unsigned height, VAImageID into) {
	LOCKED;
	const Object *s = find(id, SURFACE), *b = find(into, BUFFER);
	if (!s)
		return VA_STATUS_ERROR_INVALID_SURFACE;
	if (!b || b->buffer.image.format.fourcc != s->surface.fourcc)
		return VA_STATUS_ERROR_INVALID_IMAGE;
	if (x != 0 || y != 0 || width > s->width || height > s->height)
		return VA_STATUS_ERROR_INVALID_PARAMETER;
	if (s->surface.context != VA_INVALID_ID) {
		Object *c = &objects[s->surface.context]; // which a surface may outlive
		if (must_fail("MOCKVA_FAIL_DOWNLOADS_AFTER", c, c->context.downloaded))
			return VA_STATUS_ERROR_OPERATION_FAILED;
		c->context.downloaded++;
	}
	report->downloads++;
	memset(b->buffer.data, 0xc5, b->buffer.size); // garbage, which looks pink
	const AVFrame *frame = s->surface.frame;
	if (frame && (frame->format == AV_PIX_FMT_YUV420P10) == (s->surface.fourcc == VA_FOURCC_P010))
		copy_frame(b->buffer.data, &b->buffer.image, frame);
	return VA_STATUS_SUCCESS;
}
