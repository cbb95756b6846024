// Makes a double click on a button or link act once.
//
// The first click may close a dialog, change the screen or turn Delete into Undo, so the second can land on anything.
// It is therefore dropped here, before any element sees it. Buttons of the class "repeats" may be clicked in a hurry.

// Safari does not count taps, so a second one is known by its time and place.
const doubleTapMilliseconds = 350;
const doubleTapPixels = 24;

/** @type {MouseEvent | undefined} */
let firstClick;
let isTouch = false;

/** @param {MouseEvent} event */
function isSecond(event) {
	if (!firstClick || event.detail === 0) {
		return false; // a click by keyboard has no count
	}
	const isSoon = event.timeStamp - firstClick.timeStamp < doubleTapMilliseconds;
	const isNear = Math.hypot(event.clientX - firstClick.clientX, event.clientY - firstClick.clientY) < doubleTapPixels;
	return event.detail > 1 || (isTouch && isSoon && isNear);
}

/** @param {Event} event */
function drop(event) {
	event.preventDefault();
	event.stopImmediatePropagation();
}

/** @param {Event} event */
const isOnButton = ({ target }) => target instanceof Element && target.closest("a, button:not(.repeats)") !== null;

/** @param {MouseEvent} event */
function onMouse(event) {
	if (isSecond(event)) {
		drop(event);
	} else if (event.type === "click" && event.detail > 0) {
		firstClick = isOnButton(event) ? event : undefined;
	}
}

/** @param {KeyboardEvent} event */
function onKey(event) {
	if (event.key === "Enter" && event.repeat) {
		drop(event); // a held key would press whatever gets the focus next
	}
}

/** @param {PointerEvent} event */
function onPointer(event) {
	isTouch = event.pointerType !== "mouse";
}

export function ignoreSecondClicks() {
	const first = { capture: true };
	addEventListener("pointerdown", onPointer, first);
	addEventListener("mousedown", onMouse, first);
	addEventListener("click", onMouse, first);
	addEventListener("dblclick", onMouse, first);
	addEventListener("keydown", onKey, first);
}
