package files

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

const (
	// batchSize spreads the cost of handing work between goroutines.
	batchSize = 16
	// maxWorkers is about where a file system stops getting faster.
	maxWorkers = 12
)

// batch is some inputs, and once done is closed, their outputs.
type batch[In, Out any] struct {
	inputs  []In
	outputs []Out
	done    chan struct{}
}

// inOrder works on inputs in parallel, and consumes the outputs in the order of the
// inputs. Each goroutine makes a worker of its own. The first error ends it all, and
// nothing is still running when it returns.
func inOrder[In, Out any](
	ctx context.Context,
	produce func(ctx context.Context, emit func(In) error) error,
	newWorker func() func(context.Context, In) Out,
	consume func(Out) error,
) error {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	// Every batch goes to both. The room in queue is how far workers may run ahead of a slow one.
	queue := make(chan *batch[In, Out], 16*workers)
	work := make(chan *batch[In, Out], cap(queue))
	group, groupCtx := errgroup.WithContext(ctx)

	group.Go(func() error {
		defer close(queue)
		defer close(work)
		return inBatches(groupCtx, produce, func(inputs []In) error {
			b := &batch[In, Out]{inputs: inputs, done: make(chan struct{})}
			select {
			case queue <- b:
				work <- b // workers take from it until it is closed
				return nil
			case <-groupCtx.Done():
				return groupCtx.Err()
			}
		})
	})
	for range workers {
		group.Go(func() error {
			process := newWorker()
			for b := range work {
				for i := 0; i < len(b.inputs) && groupCtx.Err() == nil; i++ {
					b.outputs = append(b.outputs, process(groupCtx, b.inputs[i]))
				}
				close(b.done)
			}
			return nil
		})
	}
	group.Go(func() error {
		for b := range queue {
			<-b.done
			for _, output := range b.outputs {
				if err := consume(output); err != nil {
					return err
				}
			}
		}
		return ctx.Err() // once it has ended, outputs may be missing
	})
	return group.Wait()
}

func inBatches[In any](ctx context.Context, produce func(context.Context, func(In) error) error, send func([]In) error) error {
	var inputs []In
	err := produce(ctx, func(input In) error {
		if inputs = append(inputs, input); len(inputs) < batchSize {
			return nil
		}
		full := inputs
		inputs = nil
		return send(full)
	})
	if err != nil {
		return err
	}
	return send(inputs)
}
