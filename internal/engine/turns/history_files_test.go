package turns

import (
	"testing"
	"testing/synctest"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestGuestsFilesLeaveRoomForCustomers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room, admitted := newFileRoom(), make(chan func(), 100)
		for range cap(admitted) {
			go func() {
				if release, err := room.reserve(t.Context(), 4<<20, true); err == nil {
					admitted <- release
				}
			}()
		}
		synctest.Wait()
		assert.Equal(t, "guests admitted", len(admitted), 8)
		for range 8 { // if it had to wait, the test would be deadlocked
			assert.Must(room.reserve(t.Context(), attachment.MaxBytes, false))
		}
		(<-admitted)()
		synctest.Wait()
		assert.Equal(t, "guests admitted once one has left", len(admitted), 8)
	})
}
