// What Python can ask of sessionQuery. Text is matched and clipped here, by Python's rules, so that logs stay off the pipe.

const describe = ({ header, live, persisted }) => ({ id: header.id, cwd: header.cwd, createdAt: header.createdAt, live, persisted })
const titleOf = (events) => events.findLast((event) => event.type === 'session/title')?.data.title

/** The event without the parts that `ignore` names, or nothing if it is all ignored. */
function withoutIgnored(event, events, ignore) {
  const { type, data } = event
  if (type === 'user/message') return ignore.sources.includes(data.source?.plugin ?? data.source?.kind) ? undefined : event
  if (type === 'tool/call') return ignore.tools.includes(data.name) ? undefined : event
  if (type === 'tool/result') {
    const isItsCall = (other) => other.type === 'tool/call' && other.data.callId === data.message.source?.callId
    return ignore.tools.includes(events.findLast((other) => other.seq < event.seq && isItsCall(other))?.data.name) ? undefined : event
  }
  if (type !== 'assistant/message') return event
  const content = data.message.content.filter((block) => !(block.type === 'tool-call' && ignore.tools.includes(block.name)))
  return { type, data: { message: { content } } }
}

export function sessionOperations(sessionQuery, { compileSessionTextFilter, extractSessionEventText }, signal) {
  // Unlike filterEvents and the title reads, observeSession does not list the whole store first.
  async function observe(id, view) {
    const observation = await sessionQuery.observeSession(id, { projectionMode: 'none', signal })
    try {
      return view(observation)
    } finally {
      observation[Symbol.dispose]()
    }
  }

  function firstMatch(events, pattern, { ignore, radius }) {
    for (const event of events) {
      if (!pattern.test(extractSessionEventText(event))) continue
      const kept = withoutIgnored(event, events, ignore)
      const found = kept && pattern.exec(extractSessionEventText(kept))
      if (!found) continue
      const [start, end] = [found.index, found.index + found[0].length]
      const before = found.input.slice(Math.max(0, start - radius), start)
      const text = found[0].replace(/\s+/gu, ' ')
      return { seq: event.seq, before, text, after: found.input.slice(end, end + radius) }
    }
  }

  return {
    async list({ newest, id }) {
      const records = await (id ? sessionQuery.filterSessions([{ kind: 'id', values: [id] }], signal) : sessionQuery.listSessions(signal))
      return { total: records.length, sessions: records.slice(0, newest).map(describe) }
    },

    async index(request) {
      if (typeof sessionQuery.searchSessions !== 'function') return null
      const page = await sessionQuery.searchSessions(request, { signal })
      return { sessions: page.items.map(describe), cursor: page.nextCursor }
    },

    async titles({ ids }) {
      const settled = await sessionQuery.readTitleSnapshots(ids, signal)
      return settled.map(({ value, reason }) => (value ? { title: value.title?.title } : { error: String(reason?.message) }))
    },

    /** Opens `ids` in order, `lanes` at a time, until `find.enough` of them match. One outcome per opened session. */
    async open({ ids, lanes, find }) {
      const pattern = find && compileSessionTextFilter(find.query)
      const outcomes = []
      let started = 0
      let matched = 0
      async function lane() {
        while (started < ids.length && !(find && matched >= find.enough) && !signal.aborted) {
          const position = started++
          outcomes[position] = await observe(ids[position], ({ events }) => {
            const match = find && firstMatch(events, pattern, find)
            if (match) matched += 1
            return match || !find ? { title: titleOf(events), match } : {}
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
