// Runs the Python child and exchanges JSON lines with it; python/dsh_session_search/tools/server.py is the other end.
import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

const PROGRAM = fileURLToPath(new URL('./python', import.meta.url))
const INSTALLER_PYTHON = new URL('./python-path.txt', import.meta.url)
const START_TIMEOUT_MS = 10_000

/** A failure that Python reported, as against one of the process. */
class Refusal extends Error {}

/** One life of the Python process. `ended` aborts, with the cause, when it is over. */
class Process {
  #messages = new EventEmitter().setMaxListeners(0)
  #lifetime = new AbortController()
  ended = this.#lifetime.signal

  constructor(python) {
    this.handle = spawn(python, ['-I', '-S', '-B', PROGRAM], { windowsHide: true })
    let stderr = ''
    this.handle.stderr.on('data', (chunk) => (stderr = (stderr + chunk).slice(-500)))
    this.handle.stdin.on('error', () => {}) // 'close' reports the cause.
    this.handle.on('error', (error) => this.#lifetime.abort(error))
    this.closed = new Promise((resolve) => this.handle.on('close', resolve))
    this.closed.then((code) => {
      this.#lifetime.abort(new Error(`the Python child ended (${code ?? this.handle.signalCode}) ${stderr}`.trim()))
    })
    createInterface({ input: this.handle.stdout }).on('line', (line) => {
      try {
        const message = JSON.parse(line)
        this.#messages.emit(`call ${message.call}`, message)
      } catch {
        this.stop(new Error(`the Python child wrote something other than JSON: ${line.slice(0, 80)}`))
      }
    })
  }

  send(message) {
    this.handle.stdin.write(`${JSON.stringify(message)}\n`)
  }

  async exchange(message, signal) {
    signal.throwIfAborted()
    this.send(message)
    const [answer] = await once(this.#messages, `call ${message.call}`, { signal }).catch(() => signal.throwIfAborted())
    if (answer.failure !== undefined) throw new Refusal(answer.failure)
    return answer
  }

  async stop(reason) {
    this.#lifetime.abort(reason)
    this.handle.stdin.end()
    // Without a pid the spawn failed, and there is nothing to signal.
    if (this.handle.pid) this.handle.kill('SIGKILL')
    await this.closed
  }
}

/** The Python side of the plugin. A process that died is replaced at the next call. */
export class Child {
  #calls = 0
  #stopped = false

  static async start(config) {
    const installer = existsSync(INSTALLER_PYTHON) ? [readFileSync(INSTALLER_PYTHON, 'utf8')] : []
    const failures = []
    for (const python of config.python ? [config.python] : [...installer, 'python3', 'python']) {
      const child = Object.assign(new Child(), { python, config, process: new Process(python) })
      try {
        const signal = AbortSignal.any([child.process.ended, AbortSignal.timeout(START_TIMEOUT_MS)])
        child.tools = (await child.process.exchange({ call: 0, describe: true, config }, signal)).result
        return child
      } catch (error) {
        child.stop()
        if (error instanceof Refusal) throw error
        failures.push(`${python}: ${error.message}`)
      }
    }
    throw new Error(`it needs Python 3.15 or later (config "python"). ${failures.join('; ')}`)
  }

  /** Runs one tool call, serving each operation that Python asks for until it has a result. */
  async call(tool, args, callerSignal, operationsFor) {
    if (this.process.ended.aborted && !this.#stopped) this.process = new Process(this.python)
    const { process, config } = this
    const call = ++this.#calls
    const signal = AbortSignal.any([callerSignal, process.ended])
    const operations = operationsFor(signal)
    try {
      let answer = await process.exchange({ call, tool, args, config }, signal)
      while (answer.ask) {
        const outcome = await operations[answer.ask](answer.args).then(
          (reply) => ({ reply }),
          (error) => ({ error: { code: error?.code, message: String(error?.message ?? error) } }),
        )
        answer = await process.exchange({ call, ...outcome }, signal)
      }
      return answer.result
    } finally {
      if (signal.aborted) process.send({ call, cancel: true })
    }
  }

  stop() {
    this.#stopped = true
    return this.process.stop(new Error('the plugin was disposed'))
  }
}
