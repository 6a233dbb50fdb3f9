/* Unfinished commands that use USM, and bringing what they wrote on a card to the host.
 *
 * Nothing moves when a command ends. It moves when the application learns that any command has
 * ended, so a row of launches and one wait move their memory once.
 */
#pragma once

#include "region.h"

/* A command that OVERWRITES is sure to write every byte. The last two are for one that takes the
 * memory as plain host memory. */
typedef enum { READS, WRITES, OVERWRITES, READS_ON_HOST, WRITES_ON_HOST } Use;

typedef struct {
    Region *region; /* A reference. */
    Range range;
    Use use;
} Touch;

typedef struct Command {
    struct Command *previous, *next;
    cl_command_queue queue;
    cl_event event;   /* NULL until the driver has the command. */
    const void *gate; /* Unless it was let through, or needs none. */
    bool is_ahead;    /* It writes to a card's copy, and its regions have not noted its end. */
    size_t count;
    Touch touches[];
} Command;

/* Held while bytes move. It comes before the other, which guards the list and the commands. */
extern pthread_mutex_t moving, pending_lock;
/* The ring of commands, oldest first. Its head is none of them. */
extern Command pending;

static inline bool touch_writes_card(const Touch *touch) {
    return (touch->use == WRITES || touch->use == OVERWRITES) && touch->region->mirror;
}

/* The caller holds the lock. */
void pending_add(Command *command);
/* Frees the command, and its references. */
void pending_end(Command *command);
/* Drops the application's reference to a region that was removed. */
cl_int pending_free(Region *region, bool waits);
/* Whether the host may lack something that a card wrote, or is yet to write. */
bool pending_host_is_behind(void);
/* Gives the host all that ended commands wrote. */
cl_int pending_publish(void);
/* The last command of `queue` that writes to a card's copy and is sure to end without the
 * application, if there is something to publish before then. The caller releases the event. */
cl_event pending_last_submitted(cl_command_queue queue);
