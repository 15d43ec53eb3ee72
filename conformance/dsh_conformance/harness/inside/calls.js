// Calls a tool through the real registry, or a method of sessionQuery.
import { watchLogs } from './logs.js'
import { describeError, encode, scribbleOn } from './values.js'

export function callOperations(ctx, { takeCalls, caller, takeThrown }) {
  const controllers = new Map()
  const { takeLog } = watchLogs(ctx)

  async function abortable(ticket, run) {
    const controller = new AbortController()
    controllers.set(ticket, controller)
    if (controllers.size === 1) [takeCalls, takeLog].forEach((take) => take()) // What came before belongs to no call.
    const started = performance.now()
    try {
      return { ...(await run(controller)), seconds: (performance.now() - started) / 1000, calls: takeCalls(), log: takeLog() }
    } finally {
      controllers.delete(ticket)
    }
  }

  /** A copy of `value`, taken before anyone can change it. */
  function copied(value) {
    try {
      return { value: JSON.parse(encode(value) ?? 'null') }
    } catch (error) {
      return { unsendable: error.message }
    }
  }

  /** A shipped profile cuts a long result, so its true length is that of the tool's own rendering. */
  function renderedLength(name, args, value) {
    if (!ctx.get('spillStore')) return undefined
    const blocks = ctx.get('tools').get(name)?.output.render(args, value) ?? []
    return blocks.reduce((length, { text }) => length + (text?.length ?? 0), 0)
  }

  return {
    abort: ({ ticket }) => controllers.get(ticket)?.abort(),

    tool: ({ name, args }, ticket) =>
      abortable(ticket, async ({ signal }) => {
        const callId = `call-${ticket}`
        const { isError, value, content } = await ctx.get('tools').execute({ name, arguments: args, agent: caller(), callId, signal })
        return { isError, value, content, rendered: isError ? undefined : renderedLength(name, args, value), error: takeThrown(callId) }
      }),

    /** `{"$signal": true}` in the arguments stands for the call's abort signal. */
    query: ({ method, args, aborted, scribble }, ticket) =>
      abortable(ticket, async (controller) => {
        if (aborted) controller.abort()
        const revived = JSON.parse(JSON.stringify(args), (_key, item) => (item?.$signal ? controller.signal : item))
        try {
          const pending = ctx.get('sessionQuery')[method](...revived)
          if (scribble === 'arguments') revived.forEach((argument) => scribbleOn(argument))
          const result = await pending
          const outcome = copied(result)
          if (scribble === 'result') scribbleOn(result)
          result?.[Symbol.dispose]?.()
          return outcome
        } catch (error) {
          return { error: describeError(error) }
        }
      }),
  }
}
