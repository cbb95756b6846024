// What the server sends. Times are RFC 3339, and durations are seconds.

/**
 * @typedef {number[]} Point x and y, as fractions of the picture
 * @typedef {"left" | "right"} Side of a line, seen from its first point towards its second
 * @typedef {"line" | "zone" | "mask"} Kind
 */

/**
 * @typedef {object} SavedShape
 * @property {string} id
 * @property {string} name
 * @property {Point[]} points
 * @property {string} since
 * @property {string[] | null} [classes]
 * @property {Record<Side, string>} [directions] their names
 * @property {Side | null} [one_way] the side that may be crossed to
 * @property {number} [max_dwell]
 * @property {number} [max_inside]
 * @property {string} [fault] why it cannot be used
 *
 * @typedef {SavedShape & {kind: Kind}} Shape
 */

/**
 * @typedef {object} Camera
 * @property {string} id
 * @property {string} name
 * @property {string} address without what may be secret
 * @property {string} user
 * @property {boolean} has_password
 * @property {"connecting" | "live" | "offline" | "paused"} state
 * @property {string} trouble
 * @property {string} [certificate] the SHA-256 of one that was refused
 * @property {string} [notice]
 * @property {number} rate
 * @property {number} latency_ms
 * @property {Record<string, {inside?: number}> | null} counts by the shape's name
 * @property {SavedShape[]} [lines]
 * @property {SavedShape[]} [zones]
 * @property {SavedShape[]} [masks]
 * @property {string[] | null} counted null for every label
 * @property {boolean} paused
 * @property {string[] | null} classes
 * @property {number} max_rate
 * @property {"prompt" | "deep" | "never"} sleep
 * @property {boolean} encode
 * @property {string} fingerprint
 * @property {number | null} keep_days
 * @property {string} alert_name
 * @property {boolean} muted
 *
 * @typedef {Record<string, Partial<Record<Side, number>>>} Crossings by the line's ID
 */

/**
 * @typedef {object} CameraEvent
 * @property {string} id
 * @property {string} cursor
 * @property {string} camera
 * @property {string} time
 * @property {"appear" | "enter" | "cross" | "wrong_way" | "loiter" | "crowd"} type
 * @property {string} [label]
 * @property {string} [zone]
 * @property {string} [line]
 * @property {Side} [direction]
 * @property {string} [direction_name]
 * @property {number} [dwell]
 * @property {number} [inside]
 * @property {{x: number, y: number, width: number, height: number}} [box] in the frame's pixels
 * @property {number} [width] of the frame
 * @property {number} [height]
 * @property {Point[]} [points] of the shape as it was then
 * @property {string} [clip] present if there is video to play
 * @property {number} [clip_at] how far into the clip it happened
 * @property {"ready" | "recording" | "deleted" | "unsaved" | "impossible"} clip_state
 *
 * @typedef {{id: string, camera: string, name: string, kind: Kind, deleted: boolean}} ListedShape
 * @typedef {{labels: string[] | null, shapes: ListedShape[] | null}} Filters
 */

/**
 * @typedef {Side | "entered" | "average" | "peak" | "stays" | "mean_stay" | "longest_stay"} Figure
 * @typedef {{watched: number, missed: number} & Partial<Record<Figure, number>>} Period
 *
 * @typedef {object} Series
 * @property {string} camera
 * @property {string} shape
 * @property {string} name
 * @property {"line" | "zone"} kind
 * @property {string} [deleted] when its shape was
 * @property {string} since
 * @property {Record<Side, string>} [directions]
 * @property {string[] | null} counted
 * @property {string[] | null} labels all that it has ever counted
 * @property {Period[]} periods
 * @property {Period} total
 *
 * @typedef {{edges: string[], series: Series[] | null}} History period i runs from edges[i] to edges[i + 1]
 */

/**
 * @typedef {object} Settings
 * @property {number} keep_days
 * @property {string} clip_budget
 * @property {boolean} clip_budget_fixed
 * @property {string[] | null} labels the model's
 * @property {string[] | null} default_classes
 * @property {{enabled: boolean, host: string, has_header: boolean, events: string[], snapshot: boolean,
 *   cooldown: number}} webhook
 * @property {{enabled: boolean, url: string, user: string, has_password: boolean, prefix: string,
 *   events: string[], discovery: boolean}} mqtt
 */

/**
 * @typedef {{profile: string, encoding: string, width: number, height: number, source: string}} Stream
 * @typedef {{host: string, name: string, hardware: string, service: string, needs_login: boolean, trouble: string,
 *   streams: Stream[] | null}} Device
 */

export {};
