// What the pipeline says of one frame: a line of jsonsink's, with its shapes and its time in the video.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {Point & {score?: number}} Keypoint
 * @typedef {{size: [height: number, width: number], counts: string}} Mask
 * @typedef {{label: string, class: number, score: number, box: Box, corners?: Point[], track?: number, id?: number,
 *   parent?: {id: number}, classes?: {label: string}[], keypoints?: Keypoint[], mask?: Mask, text?: string}} Detection
 * @typedef {{left: string, right: string}} Directions
 * @typedef {{name: string, points: number[][], line?: boolean, ignore?: boolean, directions?: Directions}} Shape
 * @typedef {{at: number, width: number, height: number, pixelAspect: number, detections: Detection[], text?: string,
 *   shapes?: Shape[]}} Scene
 */

/**
 * A detection as it is to be drawn, with its places in the page's pixels. It repeats its parent if it is only
 * that one's pose or mask, such as a person who was found again in a person's crop. The parent's box and label
 * then serve for both.
 * @typedef {Detection & {color: string, repeatsParent: boolean}} Figure
 */

const mostGenerations = 8; // results from elsewhere may name their parents in a circle

/**
 * @param {Scene} scene
 * @param {Point} scale from the frame's pixels to the page's
 * @returns {Figure[]}
 */
export function figuresOf(scene, scale) {
	const byId = new Map(scene.detections.map((detection) => [detection.id, detection]));
	/** @param {Detection} detection */
	const parentOf = (detection) => detection.parent && byId.get(detection.parent.id);
	/** @param {Keypoint} point */
	const scaled = (point) => ({ ...point, x: point.x * scale.x, y: point.y * scale.y });
	return scene.detections.map((detection) => {
		const { box, corners, keypoints, label, mask } = detection;
		let ancestor = detection;
		for (let i = 0; i < mostGenerations; i++) {
			ancestor = parentOf(ancestor) ?? ancestor;
		}
		return {
			...detection,
			box: { ...scaled(box), width: box.width * scale.x, height: box.height * scale.y },
			corners: corners?.map(scaled),
			keypoints: keypoints?.map(scaled),
			color: colorOf(ancestor),
			repeatsParent: parentOf(detection)?.label === label && Boolean(keypoints ?? mask),
		};
	});
}

/** Steps of the golden angle keep neighbours apart. @param {Detection} detection */
const colorOf = (detection) => `hsl(${(detection.track ?? detection.class + 1) * 137.5} 90% 68%)`;
