// Mounts the tools that the Python child defines.
import { Child } from './child.js'
import { sessionOperations } from './sessions.js'

export const name = 'dsh-session-search'
// sessionQuery is awaited inside `apply`: a row left pending takes harness 0.1 down with it.
export const inject = ['tools']

const asText = (_args, value) => [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }]

export async function apply(ctx, config) {
  const warn = (message) => ctx.logger.warn('%s: %s', name, message)
  // The loader resolves these from the profile, so they are found wherever this folder lies.
  const { defineTool } = await ctx.get('loader').import('@deepseek-ai/dsh-tools')
  const textHelpers = await ctx.get('loader').import('@deepseek-ai/dsh-session-query')

  let child
  try {
    child = await Child.start(config ?? {})
  } catch (error) {
    warn(`no tools are registered: ${error.message}`)
    return
  }
  ctx.effect(() => () => child.stop())

  ctx.inject(['sessionQuery'], (ctx) => {
    for (const { outputType, ...definition } of child.tools) {
      const execute = (args, exec) =>
        child.call(definition.name, args, exec.signal, (signal) => sessionOperations(ctx.sessionQuery, textHelpers, signal, exec.agent?.id))
      const schema = outputType === 'object' ? { type: 'object', additionalProperties: true } : { type: outputType }
      try {
        ctx.tools.register(defineTool({ ...definition, output: { schema, render: asText }, execute }))
      } catch (error) {
        warn(`${definition.name} is not registered: ${error.message}`)
      }
    }
  })

  const warnIfUnserved = () => {
    if (!ctx.get('sessionQuery')) warn('no tools are registered: the profile has no sessionQuery service')
  }
  ctx.get('loader').await().then(warnIfUnserved, warnIfUnserved)
}
