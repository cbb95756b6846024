//go:build cgo

#include <gst/base/gstbasesrc.h>

#include "_cgo_export.h"

// weft_member returns an element that the bin keeps alive.
GstElement *weft_member(GstElement *bin, const char *name) {
	GstElement *member = gst_bin_get_by_name(GST_BIN(bin), name);
	gst_object_unref(member);
	return member;
}

// weft_add puts a chain of elements into a bin, as one element with the pads "sink" and "src".
GstElement *weft_add(GstElement *bin, const char *description, GError **error) {
	GstElement *chain =
		gst_parse_bin_from_description_full(description, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
	if (chain)
		gst_bin_add(GST_BIN(bin), chain);
	return chain;
}

gboolean weft_is_source(GstElement *element) { return GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SOURCE); }

// A source that is a bin, such as autovideosrc, can say only once it runs; those that capture or receive are live.
gboolean weft_is_live(GstElement *element) {
	if (GST_IS_BASE_SRC(element))
		return gst_base_src_is_live(GST_BASE_SRC(element));
	return g_str_has_prefix(gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS), "Source/");
}

static gboolean flush_pad(GstElement *element, GstPad *pad, gpointer unused) {
	gst_pad_push_event(pad, gst_event_new_flush_start());
	return TRUE;
}

// weft_interrupt frees a source's thread from wherever it waits downstream.
void weft_interrupt(GstElement *source) { gst_element_foreach_src_pad(source, flush_pad, NULL); }

static GstBusSyncReply on_message(GstBus *bus, GstMessage *message, gpointer bin) {
	if (message->type & (GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_LATENCY))
		weftMessage((uintptr_t)bin, message);
	gst_message_unref(message);
	return GST_BUS_DROP;
}

// weft_watch has messages handled as they are posted, so an error is known by the time that its call fails.
void weft_watch(GstElement *pipeline, uintptr_t bin) {
	GstBus *bus = gst_element_get_bus(pipeline);
	gst_bus_set_sync_handler(bus, bin ? on_message : NULL, (gpointer)bin, NULL);
	gst_object_unref(bus);
}

char *weft_sender(GstMessage *message) { return message->src ? gst_object_get_path_string(message->src) : NULL; }

// weft_find_property also knows those of children, such as sink_0::xpos. The caller releases the owner.
GParamSpec *weft_find_property(GstElement *element, const char *name, GObject **owner) {
	GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
	if (property)
		*owner = G_OBJECT(gst_object_ref(element));
	else if (GST_IS_CHILD_PROXY(element))
		gst_child_proxy_lookup(GST_CHILD_PROXY(element), name, owner, &property);
	return property;
}

GParamSpec **weft_list_properties(GstElement *element, guint *count) {
	return g_object_class_list_properties(G_OBJECT_GET_CLASS(element), count);
}

gboolean weft_set_property(GObject *owner, GParamSpec *property, const char *text) {
	GValue value = G_VALUE_INIT;
	gboolean valid = TRUE;
	g_value_init(&value, property->value_type);
	if (G_VALUE_HOLDS_STRING(&value)) {
		g_value_set_string(&value, text);
	} else if (property->value_type == GST_TYPE_ELEMENT) {
		GstParseFlags flags =
			GST_PARSE_FLAG_FATAL_ERRORS | GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS | GST_PARSE_FLAG_PLACE_IN_BIN;
		GError *error = NULL;
		GstElement *element = gst_parse_bin_from_description_full(text, TRUE, NULL, flags, &error);
		g_clear_error(&error);
		if ((valid = element != NULL))
			g_value_take_object(&value, gst_object_ref_sink(element));
	} else {
		valid = gst_value_deserialize_with_pspec(&value, text, property) && !g_param_value_validate(property, &value);
	}
	if (valid)
		g_object_set_property(owner, property->name, &value);
	g_value_unset(&value);
	return valid;
}

char *weft_property_values(GParamSpec *p) {
	if (G_IS_PARAM_SPEC_ENUM(p)) {
		GEnumClass *choices = G_PARAM_SPEC_ENUM(p)->enum_class;
		GString *text = g_string_new("one of");
		for (guint i = 0; i < choices->n_values; i++)
			g_string_append_printf(text, "%s %s", i ? "," : "", choices->values[i].value_nick);
		return g_string_free(text, FALSE);
	}
	if (G_IS_PARAM_SPEC_FLAGS(p)) {
		GFlagsClass *flags = G_PARAM_SPEC_FLAGS(p)->flags_class;
		GString *text = g_string_new("any of");
		for (guint i = 0; i < flags->n_values; i++)
			g_string_append_printf(text, "%s%s", i ? "+" : " ", flags->values[i].value_nick);
		return g_string_free(text, FALSE);
	}
	if (G_IS_PARAM_SPEC_INT(p))
		return g_strdup_printf("an integer from %d to %d", G_PARAM_SPEC_INT(p)->minimum, G_PARAM_SPEC_INT(p)->maximum);
	if (G_IS_PARAM_SPEC_UINT(p))
		return g_strdup_printf("an integer from %u to %u",
			G_PARAM_SPEC_UINT(p)->minimum, G_PARAM_SPEC_UINT(p)->maximum);
	if (G_IS_PARAM_SPEC_DOUBLE(p))
		return g_strdup_printf("a number from %g to %g",
			G_PARAM_SPEC_DOUBLE(p)->minimum, G_PARAM_SPEC_DOUBLE(p)->maximum);
	if (G_IS_PARAM_SPEC_BOOLEAN(p))
		return g_strdup("true or false");
	if (G_IS_PARAM_SPEC_STRING(p))
		return g_strdup("text");
	return g_strconcat("a ", g_type_name(p->value_type), NULL);
}

static gboolean on_inlet_query(GstPad *pad, GstObject *parent, GstQuery *query) {
	if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
		return gst_pad_query_default(pad, parent, query);
	gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
	return TRUE;
}

// weft_inlet returns a pad of no element. Unlike appsrc, it has no queue or thread, and a push returns its outcome.
GstPad *weft_inlet(void) {
	GstPad *pad = gst_object_ref_sink(gst_pad_new("weft", GST_PAD_SRC));
	gst_pad_set_query_function(pad, on_inlet_query);
	gst_pad_use_fixed_caps(pad);
	gst_pad_set_active(pad, TRUE);
	return pad;
}

static GstPadProbeReturn on_gate(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
	gboolean describes = GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) != GST_EVENT_EOS;
	return describes ? GST_PAD_PROBE_PASS : GST_PAD_PROBE_OK;
}

// weft_gate holds back buffers and the end of the stream, until the probe that it returns is removed.
gulong weft_gate(GstPad *pad) {
	return gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM, on_gate, NULL, NULL);
}

gboolean weft_accepts_strides(GstPad *pad, GstCaps *caps) {
	GstQuery *query = gst_query_new_allocation(caps, FALSE);
	gboolean accepts = gst_pad_peer_query(pad, query) &&
		gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
	gst_query_unref(query);
	return accepts;
}

static void on_return(gpointer loan) { weftReturn((uintptr_t)loan); }

void weft_append(GstBuffer *buffer, void *data, gsize size, uintptr_t loan) {
	GstMemory *memory =
		gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, data, size, 0, size, (gpointer)loan, on_return);
	gst_buffer_append_memory(buffer, memory);
}

static GstFlowReturn on_sample(GstAppSink *sink, gpointer outlet) {
	weftSample((uintptr_t)outlet);
	return GST_FLOW_OK;
}

// Unless told that any strides will do, decoders and cameras repack each frame.
static GstPadProbeReturn on_outlet_query(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
	if (GST_QUERY_TYPE(info->data) != GST_QUERY_ALLOCATION)
		return GST_PAD_PROBE_OK;
	gst_query_add_allocation_meta(info->data, GST_VIDEO_META_API_TYPE, NULL);
	return GST_PAD_PROBE_HANDLED;
}

// weft_outlet adds an appsink to the bin.
GstElement *weft_outlet(GstElement *bin, GstCaps *caps, uintptr_t outlet) {
	GstElement *sink = gst_element_factory_make_full("appsink", "caps", caps, "max-buffers", 2,
		"sync", FALSE, "async", FALSE, "enable-last-sample", FALSE, NULL);
	GstAppSinkCallbacks callbacks = {.new_sample = on_sample};
	gst_app_sink_set_callbacks(GST_APP_SINK(sink), &callbacks, (gpointer)outlet, NULL);
	GstPadProbeType queries = GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH;
	gst_pad_add_probe(GST_BASE_SINK_PAD(sink), queries, on_outlet_query, NULL, NULL);
	gst_bin_add(GST_BIN(bin), sink);
	return sink;
}

// weft_field returns a field as plain text, or NULL for a list, which a format cannot hold.
char *weft_field(const GstStructure *structure, const char *name) {
	const GValue *value = gst_structure_get_value(structure, name);
	if (G_VALUE_HOLDS_STRING(value))
		return g_value_dup_string(value);
	return GST_VALUE_HOLDS_ARRAY(value) ? NULL : gst_value_serialize(value);
}

char *weft_orientation(GstPad *pad) {
	char *orientation = NULL;
	GstEvent *event;
	for (guint i = 0; !orientation && (event = gst_pad_get_sticky_event(pad, GST_EVENT_TAG, i)); i++) {
		GstTagList *tags;
		gst_event_parse_tag(event, &tags);
		gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &orientation);
		gst_event_unref(event);
	}
	return orientation;
}
