// What Python can ask of sessionQuery. Text is matched and clipped here, by Python's rules, so that logs stay off the pipe.
import { termCounter } from './terms.js'
import { documentsOf, matchesIn } from './text.js'

const describe = ({ header, live, persisted }) => ({ id: header.id, cwd: header.cwd, createdAt: header.createdAt, live, persisted })
const titleOf = (events) => events.findLast((event) => event.type === 'session/title')?.data.title
const lastTurnOf = (events) => events.findLast((event) => event.type === 'turn/start')?.seq

export function sessionOperations(sessionQuery, { compileSessionTextFilter, extractSessionEventText }, signal, callerId) {
  // Unlike filterEvents and the title reads, observeSession does not list the whole store first.
  async function observe(id, view) {
    const observation = await sessionQuery.observeSession(id, { projectionMode: 'none', signal })
    try {
      return view(observation)
    } finally {
      observation[Symbol.dispose]()
    }
  }

  /** Looks into one log after another. Terms are counted only for as long as the literal query is nowhere. */
  function finder({ literal, count, ignore, heedOwnTurn, radius }) {
    const pattern = literal && compileSessionTextFilter(literal.query)
    let tally = count && termCounter(count, radius)
    return (id, events) => {
      // Without a count, text is extracted only up to the last match that is wanted.
      const lazily = documentsOf(events, extractSessionEventText, ignore)
      const documents = tally ? [...lazily] : lazily
      const matches = literal ? matchesIn(documents, pattern, { ...literal, radius }) : []
      // The caller's running turn holds the question that it is searching for, which would outrank the answer.
      const ownTurn = (heedOwnTurn && id === callerId ? lastTurnOf(events) : undefined) ?? Infinity
      const echo = matches[0]?.seq > ownTurn
      if (matches.length && !echo) tally = undefined
      // A copy, since a slice of a string keeps all of that string in memory.
      return structuredClone({ matches, echo, tally: tally?.(documents.filter(({ seq }) => seq < ownTurn)) })
    }
  }

  return {
    async list({ id }) {
      const records = await (id ? sessionQuery.filterSessions([{ kind: 'id', values: [id] }], signal) : sessionQuery.listSessions(signal))
      return records.map(describe)
    },

    async index(request) {
      if (typeof sessionQuery.searchSessions !== 'function') return null
      const page = await sessionQuery.searchSessions(request, { signal })
      return { sessions: page.items.map(describe), more: Boolean(page.nextCursor) }
    },

    async titles({ ids }) {
      const settled = await sessionQuery.readTitleSnapshots(ids, signal)
      return settled.map(({ value, reason }) => (value ? { title: value.title?.title } : { error: String(reason?.message) }))
    },

    /** Opens `ids` in order, `lanes` at a time, until `find.enough` of them match. One outcome per opened session. */
    async open({ ids, lanes, find }) {
      const lookInto = find && finder(find)
      const outcomes = []
      let started = 0
      let matched = 0
      async function lane() {
        while (started < ids.length && !(find && matched >= find.enough) && !signal.aborted) {
          const position = started++
          outcomes[position] = await observe(ids[position], ({ events }) => {
            const found = lookInto?.(ids[position], events)
            if (found?.matches.length) matched += 1
            return { title: titleOf(events), ...found }
          }).catch((error) => ({ error: String(error?.message ?? error) }))
        }
      }
      await Promise.all(Array.from({ length: lanes }, lane))
      return outcomes
    },

    /** Up to `count` text-bearing events: the first from `fromSeq` on, else the last before `beforeSeq`. */
    events: ({ id, count, clip, fromSeq, beforeSeq = Infinity }) =>
      observe(id, ({ header, source, events }) => {
        const all = events.filter((event) => extractSessionEventText(event) !== '')
        const countBefore = (seq) => all.findLastIndex((event) => event.seq < seq) + 1
        const end = fromSeq === undefined ? countBefore(beforeSeq) : countBefore(fromSeq) + count
        const start = Math.max(0, end - count)
        const view = (event) => ({ seq: event.seq, type: event.type, time: event.time, text: extractSessionEventText(event).slice(0, clip) })
        const live = source === 'live'
        return { session: describe({ header, live, persisted: !live }), title: titleOf(events), total: all.length, start, events: all.slice(start, end).map(view) }
      }),
  }
}
