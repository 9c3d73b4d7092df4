typedef struct { int count; union { float f; int i; } either; char text[8]; double weight[2]; } record;
typedef struct { int length; char rest[]; } flexible;

record table[3];
flexible open_ended;

void callee(void *);

void caller(int n) {
    unsigned short grid[2][5];
    int varying[n];
    callee(varying);
    {
        long gone;
        callee(&gone);
    }
    callee(grid); /* the last call, on line 17 */
}

void callee(void *pointer) { (void)pointer; }

int main(void) { caller(1); }
