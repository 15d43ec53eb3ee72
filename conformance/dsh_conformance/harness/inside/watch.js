// Logs calls to the real services, and makes chosen ones fail or wait.
import { load, unwrapped } from './values.js'

export function watchOperations(ctx, watched) {
  const calls = []
  let faults = []
  const held = []
  const wrapped = new WeakSet()
  const restorers = []
  let busy = 0

  /** Counts the store's calls that are under way. One that is held has not begun. */
  function counted(name, outcome) {
    if (name !== 'sessionPersistence' || !(outcome instanceof Promise)) return outcome
    busy += 1
    return outcome.finally(() => (busy -= 1))
  }

  async function suffer(fault, call, args) {
    if (fault.hold) {
      // A search takes its signal in one place only. The store's methods differ by version.
      const places = call.service === 'sessionQuery' ? [args[1]?.signal] : args.flatMap((arg) => [arg, arg?.signal])
      const signal = places.find((arg) => arg instanceof AbortSignal)
      return new Promise((release) => held.push({ call, signal, release }))
    }
    const { SessionQueryError } = await load(ctx, 'dsh-session-query')
    throw fault.code ? new SessionQueryError(fault.message, fault.code) : new Error(fault.message)
  }

  function noteFailure(call, error) {
    call.failure = String(error?.code ?? 'an error')
    throw error
  }

  function wrap(name) {
    const service = unwrapped(ctx.get(name, false))
    if (!watched[name] || !service || wrapped.has(service)) return
    wrapped.add(service)
    for (const method of watched[name]) {
      const real = service[method]
      if (typeof real !== 'function') continue
      service[method] = function (...args) {
        const text = (value) => (typeof value === 'string' ? value : undefined)
        const call = { service: name, method, id: text(args[0]) ?? text(args[0]?.sessionId ?? args[0]?.id), access: text(args[1]) }
        calls.push(call)
        const applies = (fault) => fault.service === name && fault.methods.includes(method)
        const fault = faults.find((fault) => applies(fault) && fault.after-- <= 0)
        const run = () => counted(name, real.apply(this, args))
        const outcome = fault ? suffer(fault, call, args).then(run) : run()
        return outcome instanceof Promise ? outcome.catch((error) => noteFailure(call, error)) : outcome
      }
    }
  }
  Object.keys(watched).forEach(wrap)
  ctx.on('internal/service', wrap, { global: true })
  for (const change of ['session/created', 'session/event', 'session/disposed']) {
    ctx.on(change, (session, event) => void calls.push({ service: 'sessions', method: change, id: session.id, isMessage: Boolean(event?.surfaceOp) }), { global: true })
  }

  const releaseHeld = () => held.splice(0).forEach(({ release }) => release())

  return {
    takeCalls: () => calls.splice(0),
    isStoreBusy: () => busy > 0,
    addFault: (fault) => void faults.push(fault),
    held: () => held.map(({ call, signal }) => ({ ...call, aborted: signal?.aborted ?? false })),

    /** Sets a field of the running service, such as its `config.openAt`, until the faults are cleared. */
    overrideField({ service, path, value }) {
      const owner = path.slice(0, -1).reduce((object, key) => object[key], unwrapped(ctx.get(service)))
      const [key, before] = [path.at(-1), owner[path.at(-1)]]
      restorers.push(() => (owner[key] = before))
      owner[key] = value ?? undefined
    },

    releaseHeld,

    clearFaults() {
      faults = []
      releaseHeld()
      for (const restore of restorers.splice(0).reverse()) restore()
    },
  }
}
