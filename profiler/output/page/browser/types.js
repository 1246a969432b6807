/* The shapes of the data that page.c packs, and of what the modules hand to each other. */

/**
 * @typedef {object} Finding
 * @property {string} code
 * @property {string} severity
 * @property {string} message
 * @property {string} remedy
 * @property {number} [from_s]
 * @property {number} [until_s]
 *
 * @typedef {{value: number | null, source?: string, reason?: string}} Metric
 *
 * @typedef {object} Summary
 * @property {string | null} command
 * @property {string | null} cpu
 * @property {number} samples
 * @property {boolean} simulated
 * @property {boolean} user_space_only
 * @property {Record<string, Metric>} metrics
 * @property {number | null} named_time
 * @property {string} verdict
 * @property {Finding[]} findings
 */

/**
 * One column for each field of a cell. Times are in steps of the resolution.
 * @typedef {object} Series
 * @property {string} name
 * @property {number} unit the weight of an amount of 1
 * @property {Float64Array} step
 * @property {Float64Array} length 0 for an instant
 * @property {Float64Array} amount
 * @property {Uint32Array} count
 * @property {Uint32Array} thread
 * @property {Uint32Array} subject a leaf, or one of `lockUses` or of `stories`
 */

/**
 * @typedef {{file: string, line: number}} Place
 *
 * @typedef {object} Code
 * @property {string} name
 * @property {string} module
 * @property {"named" | "unnamed" | "marker"} kind
 * @property {boolean} inKernel
 * @property {boolean} inScript
 * @property {number} place
 */

/**
 * Node 0 is the root, and a parent comes before its children.
 * @typedef {object} Tree
 * @property {Code[]} functions
 * @property {Place[]} places
 * @property {Uint32Array} parent
 * @property {Uint32Array} key twice the function, + 1 if it is inlined there
 * @property {Uint32Array} firstChild
 * @property {Uint32Array} nextSibling
 * @property {Uint32Array} outer the nearest node of the same function towards the root, or 0
 * @property {Uint32Array} leafNode
 * @property {Uint32Array} leafPlace
 * @property {number} shortened the share of stacks that lost their rare callers
 */

/**
 * Rows as `report` has them. A null stands for some that are left out, and a text says why there are none.
 * @typedef {object} Listing
 * @property {string} name
 * @property {(InstructionRow | null)[] | string} instructions
 * @property {(SourceRow | null)[] | string | null} source null unless it was asked for
 *
 * @typedef {{file: string | null, line: number | null, self_share: number | null}} ListedLine
 * @typedef {ListedLine & {offset: string, samples: number, instruction: string | null, target: string | null, loop_depth: number, follows_gap: boolean, skid: boolean}} InstructionRow
 * @typedef {ListedLine & {source: string | null, remark: string | null, total_share: number | null}} SourceRow
 */

/**
 * What some waits have in common.
 * @typedef {object} Story
 * @property {string} kind
 * @property {number} lock or -1
 * @property {"thread" | "interrupt" | "outsider" | "unseen" | "binned" | "never" | "stuck"} ending
 * @property {number} waker a thread, if one ended them
 * @property {number} trail where they began, or 0
 * @property {number} wakerTrail
 * @property {boolean} isEstimated the kind, the lock and the trail are those of a like wait
 */

/**
 * @typedef {{name: string, inSeconds: boolean, isCounter: boolean, parts: number[]}} Source
 *
 * @typedef {object} Trace
 * @property {Summary} summary
 * @property {number} from
 * @property {number} until
 * @property {number} resolution
 * @property {number} period the seconds that a sample of the timer usually stands for
 * @property {boolean} isBinned
 * @property {string} part the options that chose what the page holds, if any
 * @property {{event: string, count: number | null, note: string | null}[] | null} totals of `stat`
 * @property {Source[]} sources
 * @property {number} firstSource
 * @property {{cycles: number, instructions: number, leastSamples: number, hasStacks: boolean} | null} cpi
 * @property {{name: string, pid: number, command: string | null}[]} processes
 * @property {{name: string, tid: number, process: number}[]} threads
 * @property {{text: string, from: number, until: number}[]} marks
 * @property {number} markCount
 * @property {[number, number][]} lost
 * @property {{name: string, kind: string, process: number}[]} locks
 * @property {[number, [number, number, boolean][]][]} lockUses each a lock and a stack, leaf first
 * @property {Story[]} stories of which the first is none
 * @property {[number, number][]} trails each the trail within it, and a function
 * @property {{functions: Listing[], most: number, source: number}} listings
 * @property {boolean} hasWakers
 * @property {boolean} hasAllWaits so that a thread runs whenever it has none
 * @property {{status: number, signal: string | null} | null} failure of the command
 * @property {Series[]} series
 * @property {Tree} tree
 */

/**
 * @typedef {object} Comparison
 * @property {{files: string, cpu: string, runs: number, simulated: boolean}[]} sides
 * @property {string | null} selection the options that chose a part of the runs
 * @property {string[][]} metrics
 * @property {string[][]} functions
 * @property {[string, (number | null)[]][]} means of each function, by side
 * @property {Finding[]} findings
 * @property {boolean} inSeconds
 * @property {Series[]} series one for each side
 * @property {Tree} tree
 */

/**
 * What is counted: cells from step `from` up to `until`, of the threads whose entry is not 0.
 * @typedef {{from: number, until: number, threads: Uint8Array}} Scope
 *
 * A source's weights within a scope.
 * @typedef {{byLeaf: Float64Array, self: Float64Array, total: Float64Array}} Weights
 *
 * Cycles per instruction, by function and by node. NaN where there are too few samples.
 * Counters that were sampled without stacks have none by node.
 * @typedef {{own: Float64Array, withCallees: Float64Array | null}} Cpi
 */

/**
 * A box of the flame graph. `before` is its weight in what it is compared with.
 * @typedef {object} Frame
 * @property {number} key as in Tree, or negative for the rest of a box's children
 * @property {number} weight
 * @property {number} before
 * @property {number} [node] in the tree, for a box of the top-down graph
 * @property {Frame} [rest] the last that was made of its children
 * @property {(weights: {self: Float64Array, total: Float64Array}) => number} weigh its stacks, by other weights
 * @property {() => Frame[]} children the heaviest first
 */

/**
 * What a click, or the pointer's rest, does on each canvas of the timeline.
 * @typedef {object} Behaviour
 * @property {(time: number, y: number) => void} [click]
 * @property {(time: number, y: number) => import("./dom.js").Content[]} describe
 *
 * @typedef {WeakMap<Element, Behaviour>} Behaviours
 */

export {};
