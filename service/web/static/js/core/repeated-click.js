// Detection of a double click whose second half lands on the row that replaced the first half's.

const MAX_INTERVAL_MS = 800;
const MAX_DISTANCE_PIXELS = 12;

let [previousClick, currentClick] = [null, null];
addEventListener("click", (event) => ([previousClick, currentClick] = [currentClick, event]), {
  capture: true,
});

/** Return whether the click `event` repeats the previous one. A keyboard's has `detail` 0. */
export const isRepeatedClick = ({ detail, timeStamp, clientX, clientY }) =>
  detail > 0 &&
  previousClick !== null &&
  timeStamp - previousClick.timeStamp < MAX_INTERVAL_MS &&
  Math.hypot(clientX - previousClick.clientX, clientY - previousClick.clientY) <
    MAX_DISTANCE_PIXELS;
