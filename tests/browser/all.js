/* All tests of the page, in one process, so that they share a browser and their recordings. */
import "./page.test.js";
import "./selection.test.js";
import "./contention.test.js";
import "./flame.test.js";
import "./functions.test.js";
import "./comparison.test.js";
import "./firefox.test.js";
import "./viewers.test.js";
