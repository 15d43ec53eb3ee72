// What the reference plugin is measured against. Config `scan` picks the way in which logs are read.
import { compileSessionTextFilter, extractSessionEventText } from '@deepseek-ai/dsh-session-query'

export const inject = ['tools', 'sessionQuery']

const scans = {
  /** The obvious way: one filterEvents call for each session. */
  async filterEvents(sessionQuery, ids, text) {
    const hits = []
    for (const id of ids) if ((await sessionQuery.filterEvents(id, [{ kind: 'text', text }])).length) hits.push(id)
    return hits
  },

  /** The least that a scan through sessionQuery can do: no snippet, no title, no other process. */
  async observeSession(sessionQuery, ids, text) {
    const [pattern, waiting, hits] = [compileSessionTextFilter(text), ids.values(), []]
    async function lane() {
      for (const id of waiting) {
        const observation = await sessionQuery.observeSession(id, { projectionMode: 'none' })
        if (observation.events.some((event) => pattern.test(extractSessionEventText(event)))) hits.push(id)
        observation[Symbol.dispose]()
      }
    }
    await Promise.all(Array.from({ length: 8 }, lane))
    return hits
  },
}

export function apply({ tools, sessionQuery }, { scan }) {
  const idsOf = (records) => records.map(({ header }) => header.id)
  const titled = async (ids) => (await sessionQuery.readTitleSnapshots(ids)).map(({ sessionId, value }) => [sessionId, value.title?.title])
  const executors = {
    async agent_session_search({ query }, signal) {
      const page = await sessionQuery.searchSessions({ query, limit: 10 }, { signal }).catch((error) => {
        if (error.code !== 'SESSION_QUERY_SEARCH_DISABLED') throw error
      })
      const ids = page ? idsOf(page.items) : await scans[scan](sessionQuery, idsOf(await sessionQuery.listSessions()).slice(0, 200), query)
      return titled(ids)
    },
    agent_session_list: async () => titled(idsOf(await sessionQuery.listSessions()).slice(0, 20)),
    async agent_session_read({ sessionId }) {
      const [titles, events] = await Promise.all([titled([sessionId]), sessionQuery.filterEvents(sessionId, [])])
      return [titles, events.slice(-50)]
    },
  }
  const output = { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] }
  for (const [name, run] of Object.entries(executors)) {
    tools.register({ name, description: name, parameters: { type: 'object' }, output, execute: async (args, { signal }) => JSON.stringify(await run(args, signal)) })
  }
}
