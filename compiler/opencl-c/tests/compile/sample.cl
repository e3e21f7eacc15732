// Much of the language, with a space between all tokens so that a test can swap them.
# define JOIN( a , ... ) a ## __VA_ARGS__
# if defined ( JOIN ) && 1 << 2 > 3 ? 1 : 0
# define TEXT( x ) # x
# else
# error no
# endif
typedef struct Node { bool flag ; union { int i ; float3 v ; } ; char name [ 4 ] ; struct Node * next ; } Node ;
enum Kind { FIRST = -1 , SECOND } ;
constant short table [ ] [ 2 ] = { { 1 } , [ 2 ] = 3 , 4 } ;
global Node root = { . i = sizeof table , "ab" , & root } ;
constant sampler_t sampler = CLK_FILTER_LINEAR ;
atomic_int counter = ATOMIC_VAR_INIT ( 0 ) ;
void nothing ( void ) { }
Node __attribute__ (( overloadable )) pick ( Node a , Node * b , int c ) { return c ? a : * b ; }
float __attribute__ (( overloadable )) pick ( float4 v , sampler_t s , event_t e ) { return v . w ; }
kernel void run ( global float4 * out , local int * shared , image2d_t image , Node node , uchar n ) {
local double4 wide [ 2 ] ; void * any = shared ; half h = 1.5 ; long3 l = { 1 , n } ;
for ( int i = 0 ; i < n && out ; ++ i ) { if ( ! i ) continue ; else out [ i ] . xy += h * 2.f ; }
switch ( n ) { case FIRST : nothing ( ) ; default : goto done ; }
do node = pick ( node , & ( Node ) { true } , n -- ) ; while ( node . next != NULL ) ;
* out = ( float4 ) ( node . v , pick ( * out , sampler , 0 ) ) ;
wide [ 1 ] . lo = l . xy > 0 ? wide -> hi : - 1 ;
* shared = ( { int JOIN ( t , 1 ) = as_int ( out -> x ) >> n ; t1 % 3 ; } ) + table [ n ] [ 1 ] ;
done : ( void ) printf ( TEXT ( %d ) , ( n , l [ n ] ) , any , shared - shared , ~ l ) ;
}
