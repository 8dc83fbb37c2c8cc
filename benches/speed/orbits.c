// Floating point: bodies under gravity.
#include <math.h>
#include <stdio.h>

enum { BODIES = 8 };
static double place[BODIES][3], speed[BODIES][3];

int main(void) {
    for (int i = 0; i < BODIES; i++)
        for (int axis = 0; axis < 3; axis++) place[i][axis] = sin(3 * i + axis) * 10;
    for (int step = 0; step < 60000; step++) {
        for (int i = 0; i < BODIES; i++)
            for (int j = 0; j < i; j++) {
                double gap[3], square = 0.01;
                for (int axis = 0; axis < 3; axis++) {
                    gap[axis] = place[i][axis] - place[j][axis];
                    square += gap[axis] * gap[axis];
                }
                double pull = 0.001 / (square * sqrt(square));
                for (int axis = 0; axis < 3; axis++) {
                    speed[i][axis] -= gap[axis] * pull;
                    speed[j][axis] += gap[axis] * pull;
                }
            }
        for (int i = 0; i < BODIES; i++)
            for (int axis = 0; axis < 3; axis++) place[i][axis] += speed[i][axis] * 0.001;
    }
    printf("%a\n", place[0][0]);
}
