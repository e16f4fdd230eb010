package doctor

import (
	"context"
	"errors"
	"time"
)

func connect(context.Context, *dialogue, time.Duration) error {
	return errors.New("remote servers cannot be checked yet")
}
