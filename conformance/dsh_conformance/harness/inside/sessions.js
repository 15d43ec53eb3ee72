// Writes sessions through the harness's own services.
import { load } from './values.js'

export async function sessionOperations(ctx) {
  const dialect = {
    logFormat: (await load(ctx, 'dsh-session')).SESSION_FORMAT_VERSION,
    hasHandles: 'readColdSessionLog' in (await load(ctx, 'dsh-session-query')),
  }
  const detachers = new Map()
  const store = () => ctx.get('sessionPersistence')
  const sessions = () => ctx.get('sessions')
  const flushed = (session) => sessions().flush(session)

  function publish(session) {
    detachers.set(session.id, sessions().enter(session))
    sessions().announce(session)
    return flushed(session)
  }

  async function withHandle(opening, use) {
    const handle = await opening
    try {
      return await use(handle)
    } finally {
      await handle.close()
    }
  }

  /** Creates a log, or extends one if the events do not start at 0. Harness 0.1.2 writes without handles. */
  async function write({ header, inherited, events }) {
    const isNew = !events[0]?.seq
    if (!dialect.hasHandles) {
      if (isNew) await store().create(header, inherited)
      return store().append(header.id, events)
    }
    const opening = isNew ? store().create(header, { inheritedEventCount: inherited }) : store().open(header.id, 'write')
    await withHandle(opening, async (handle) => {
      await handle.append(events)
      await handle.flush()
    })
  }

  async function storedEvents({ id }) {
    return (await (dialect.hasHandles ? withHandle(store().open(id, 'read'), (handle) => handle.read()) : store().inspect(id))).events
  }

  return {
    dialect: () => dialect,
    store: async ({ logs }) => void (await Promise.all(logs.map(write))),

    async goLive({ logs }) {
      const prepared = logs.map(({ header, inherited, events }) =>
        sessions().prepare(header.id, { seed: events, meta: header, inheritedEventCount: inherited }),
      )
      await Promise.all(prepared.map(publish))
      return prepared.map((session, position) => session.snapshotEvents().slice(logs[position].events.length))
    },

    /** Harness 0.1.2 lets a stored session go live only through its persistence service. */
    async resume({ id }) {
      const preparation = await store().prepare(id)
      await publish(preparation.session)
      preparation[Symbol.dispose]()
    },

    async appendLive({ id, events }) {
      const session = sessions().get(id)
      for (const { type, data, surfaceOp, sourceEventSeqs } of events) session.append(type, data, { surfaceOp, sourceEventSeqs })
      await flushed(session)
    },

    async closeLive({ ids = [...detachers.keys()] }) {
      for (const id of ids) {
        detachers.get(id)()
        detachers.delete(id)
      }
    },

    flushLive: async () => void (await Promise.all(sessions().list().map(flushed))),
    liveEvents: ({ id, after = 0 }) => sessions().get(id).snapshotEvents().slice(after),
    logPath: ({ header }) => store().locate(header).path,

    storedEvents,

    /** The text that the harness itself finds in a stored log. */
    storedDocuments: async (log) => (await load(ctx, 'dsh-session-query')).buildSessionEventSearchDocuments(log.id, await storedEvents(log)),
  }
}
